package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/fourier"
	"ablate/trainer/ops"
)

// The sound and the response are cut into segments, whose DFTs are matrix products. At each frequency
// what remains is a convolution over segments, which is short.
const (
	segment = 128
	// segmentGroup is how many segments are transformed together.
	segmentGroup = 32
	// A DFT has room for two segments' convolution. Its size is odd, so that every bin but the first is complex.
	segmentDFT = 2*segment - 1
)

// convolve's backward pass is the same convolution, with the gradient and the result both reversed in time.
func (d *Device) convolve(op ops.Convolve, c ops.Call) ops.Kernel {
	n := c.Out.Size()
	f := d.newFilter(n + op.Delay)
	response := d.heap.take(f.spectrumSize())
	return ops.Kernel{
		Forward: func() {
			f.analyse(response, c.In[1].Data)
			copy(c.Out.Data, f.apply(response, c.In[0].Data)[op.Delay:])
		},
		Backward: func() {
			backwards := d.shared.take(n)
			reverse(backwards, c.OutGrad.Data)
			reverse(c.InGrad[0].Data, f.apply(response, backwards)[op.Delay:])
		},
	}
}

func reverse(dst, src []float32) {
	for i := range dst {
		dst[i] = src[len(dst)-1-i]
	}
}

// filter convolves two sounds, and keeps the first samples of the result. A spectrum is [rows of realDFT, segments].
type filter struct {
	*Device
	segments          int // a multiple of segmentGroup
	dft, inverse      []float32
	toBins, toSamples kernels.Multiply
	alongSegments     []kernels.Multiply // for each group of segments of the result
}

func (d *Device) newFilter(samples int) *filter {
	f := &filter{Device: d, segments: ceilDiv(samples, segment*segmentGroup) * segmentGroup}
	f.dft, f.inverse = d.heap.take(segmentDFT*segment), d.heap.take(segmentDFT*segmentDFT)
	entry := fourier.RealDFT(segmentDFT)
	for row := range segmentDFT {
		for sample := range segmentDFT {
			if sample < segment {
				f.dft[row*segment+sample] = float32(entry(row, sample))
			}
			f.inverse[sample*segmentDFT+row] = float32(entry(row, sample) * float64(min(row+1, 2)) / segmentDFT)
		}
	}
	f.toBins = d.set.Product(kernels.Product{
		Rows: segmentDFT, Columns: segmentGroup, ARow: segment, CRow: f.segments, Terms: kernels.Steps(segment, 1, segmentGroup),
	})
	f.toSamples = d.set.Product(kernels.Product{
		Rows: segmentDFT, Columns: segmentGroup, ARow: segmentDFT, CRow: segmentGroup, Terms: kernels.Steps(segmentDFT, 1, f.segments),
	})
	for group := range f.segments / segmentGroup {
		var lags kernels.Offsets
		for lag := range (group + 1) * segmentGroup {
			for part := range 2 {
				lags.Add(part*f.segments+lag, part*f.paddedRow()+(group+1)*segmentGroup-lag)
			}
		}
		f.alongSegments = append(f.alongSegments, d.set.Product(kernels.Product{
			Rows: 2, Columns: segmentGroup, ARow: 2 * f.segments, CRow: segmentDFT / 2 * f.segments, Terms: lags,
		}))
	}
	return f
}

func (f *filter) spectrumSize() int { return segmentDFT * f.segments }

// paddedRow is a row of a spectrum with a group of zeros before it.
func (f *filter) paddedRow() int { return segmentGroup + f.segments }

func (f *filter) analyse(spectrum, sound []float32) {
	const size = segment * segmentGroup
	f.run(work{f.segments / segmentGroup, func(group int, scratch *arena) {
		samples, columns := scratch.zeros(size), scratch.take(size)
		copy(samples, sound[min(len(sound), group*size):])
		f.set.Transpose(columns, samples, segmentGroup, segment, segmentGroup, segment)
		f.toBins(spectrum[group*segmentGroup:], f.dft, columns, nil)
	}})
}

func (f *filter) apply(response, sound []float32) []float32 {
	const sines, size = segmentDFT / 2, segment * segmentGroup // sines is how far a bin's sine row is below its cosine row
	n, spectrum := f.segments, f.shared.take(f.spectrumSize())
	f.analyse(spectrum, sound)
	product := f.shared.take(f.spectrumSize())
	multiply := func(bin int, out []float32, scratch *arena) {
		// With z = cos − i·sin, the product's cosine row is hc·xc − hs·xs, and its sine row hs·xc + hc·xs.
		h, x := scratch.zeros(4*n), scratch.zeros(2*f.paddedRow())
		copy(h[:n], response[bin*n:])
		copy(h[3*n:], h[:n])
		copy(x[segmentGroup:][:n], spectrum[bin*n:])
		if bin > 0 {
			copy(h[2*n:3*n], response[(sines+bin)*n:])
			f.set.Scale(h[n:2*n], -1, h[2*n:])
			copy(x[f.paddedRow()+segmentGroup:], spectrum[(sines+bin)*n:])
		}
		for group, along := range f.alongSegments {
			along(out[group*segmentGroup:], h, x, nil)
		}
	}
	f.run(work{sines + 1, func(bin int, scratch *arena) {
		if bin > 0 {
			multiply(bin, product[bin*n:], scratch)
			return
		}
		rows := scratch.take((sines + 1) * n) // bin 0 has no sine row to write to
		multiply(0, rows, scratch)
		copy(product[:n], rows)
	}})

	heads, tails := f.shared.take(n*segment), f.shared.take(n*segment)
	f.run(work{n / segmentGroup, func(group int, scratch *arena) {
		columns := scratch.zeros(2 * size)
		f.toSamples(columns, f.inverse, product[group*segmentGroup:], nil)
		f.set.Transpose(heads[group*size:], columns, segment, segmentGroup, segment, segmentGroup)
		f.set.Transpose(tails[group*size:], columns[size:], segment, segmentGroup, segment, segmentGroup)
	}})
	f.set.Add(heads[segment:], tails)
	return heads
}
