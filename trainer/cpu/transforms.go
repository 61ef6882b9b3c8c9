package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/fourier"
	"ablate/trainer/ops"
)

// shortTime is the linear map from a span of samples to a spectrum, and its transpose.
//
// Written in rows of one hop and transposed, the span has sample n of successive frames side by side, in
// row n mod hop from column n/hop on. So frames are cut and overlapped by whole rows.
type shortTime struct {
	*Device
	ops.Transform
	basis
	cut, overlap     kernels.RowSums // between the transposed span and the frames, with the window
	collect, scatter kernels.RowSums // between the coefficients and the spectrum
	phases, hops     int             // the transposed span of one group is [phases, hops]: Hop and the hops it covers, rounded up to 8
}

func (d *Device) newShortTime(t ops.Transform, window []float64, binWeight func(bin int) float64) *shortTime {
	if _, known := d.bases[t]; !known {
		d.bases[t] = d.newBasis(t)
	}
	s := &shortTime{Device: d, Transform: t, basis: d.bases[t]}
	s.phases, s.hops = ceilDiv(t.Hop, 8)*8, ceilDiv(frameGroup+t.Frame()/t.Hop, 8)*8
	for n, weight := range narrow(window) {
		row, place := s.Slots[n]*frameGroup, n%t.Hop*s.hops+n/t.Hop
		s.cut.Add(row, weight, place, 0, place)
		s.overlap.Add(place, 1, place, weight, row)
	}
	table := s.Table.Weighed(func(row int) float64 { return binWeight(row % t.Bins) })
	s.collect, s.scatter = rowSums(table, t.Frames, frameGroup), rowSums(table.Transposed(t.Frame()), frameGroup, t.Frames)
	return s
}

func rowSums(table fourier.Table, dstRow, srcRow int) (sums kernels.RowSums) {
	for i, sum := range table {
		sums.Add(i*dstRow, sum.Weights[0], int(sum.Rows[0])*srcRow, sum.Weights[1], int(sum.Rows[1])*srcRow)
	}
	return sums
}

func narrow(values []float64) []float32 {
	out := make([]float32, len(values))
	for i, v := range values {
		out[i] = float32(v)
	}
	return out
}

// newSpan is zeros, with room for the rounding up of the last group.
func (s *shortTime) newSpan() []float32 {
	return s.shared.zeros(max((s.Frames+s.hops)*s.Hop, s.Lead()+s.Samples) + s.phases)
}

func (s *shortTime) toSpectrum(spectrum, span []float32) {
	s.run(work{s.Frames / frameGroup, func(group int, scratch *arena) {
		byPhase, frames, spare := scratch.take(s.phases*s.hops), scratch.take(s.Frame()*frameGroup), scratch.take(s.Frame()*frameGroup)
		s.set.Transpose(byPhase, span[group*frameGroup*s.Hop:], s.hops, s.phases, s.hops, s.Hop)
		s.set.SumRows(&s.cut, frames, byPhase, byPhase)
		rows := s.forward(frames, spare)
		s.set.SumRows(&s.collect, spectrum[group*frameGroup:], rows, rows)
	}})
}

func (s *shortTime) toSpan(spectrum []float32) []float32 {
	groups, size := s.Frames/frameGroup, s.phases*s.hops
	parts, span := s.shared.take(groups*size), s.newSpan()
	s.run(work{groups, func(group int, scratch *arena) {
		byPhase, rows, spare := scratch.zeros(size), scratch.take(s.Frame()*frameGroup), scratch.take(s.Frame()*frameGroup)
		s.set.SumRows(&s.scatter, rows, spectrum[group*frameGroup:], spectrum[group*frameGroup:])
		s.set.SumRows(&s.overlap, byPhase, byPhase, s.transposed(rows, spare))
		s.set.Transpose(parts[group*size:], byPhase, s.phases, s.hops, s.phases, s.hops)
	}})
	for group := range groups {
		for hop := range s.hops {
			s.set.Add(span[(group*frameGroup+hop)*s.Hop:][:s.Hop], parts[group*size+hop*s.phases:])
		}
	}
	return span
}

func (d *Device) analyse(t ops.Transform, c ops.Call) ops.Kernel {
	s := d.newShortTime(t, t.Window(), func(int) float64 { return 1 })
	// eachReflected visits the span's positions beyond the ends of the sound.
	eachReflected := func(visit func(position, sample int)) {
		for _, part := range [2][2]int{{0, t.Lead()}, {t.Lead() + t.Samples, t.Span()}} {
			for i := part[0]; i < part[1]; i++ {
				visit(i, t.Source(i))
			}
		}
	}
	return ops.Kernel{
		Forward: func() {
			sound, span := c.In[0].Data, s.newSpan()
			copy(span[t.Lead():], sound)
			eachReflected(func(position, sample int) { span[position] = sound[sample] })
			s.toSpectrum(c.Out.Data, span)
		},
		Backward: func() {
			sound, span := c.InGrad[0].Data, s.toSpan(c.OutGrad.Data)
			copy(sound, span[t.Lead():])
			eachReflected(func(position, sample int) { sound[sample] += span[position] })
		},
	}
}

func (d *Device) synthesise(t ops.Transform, c ops.Call) ops.Kernel {
	s, gain := d.newShortTime(t, t.SynthesisWindow(), t.BinWeight), narrow(t.Gain())
	amplify := func(dst, src []float32) {
		for i, g := range gain {
			dst[i] = g * src[i]
		}
	}
	return ops.Kernel{
		Forward: func() { amplify(c.Out.Data, s.toSpan(c.In[0].Data)[t.Lead():]) },
		Backward: func() {
			span := s.newSpan()
			amplify(span[t.Lead():], c.OutGrad.Data)
			s.toSpectrum(c.InGrad[0].Data, span)
		},
	}
}

// frameGroup is how many frames are transformed together. They lie side by side, so that every step of a
// transform is a matrix product, or a sum of whole rows.
const frameGroup = kernels.RowLength

// basis takes frames [samples, frameGroup] to as many rows of coefficients, from which a table makes the spectrum.
type basis struct {
	fourier.Plan
	// Both may use either buffer, and return the one with the result.
	forward, transposed func(rows, spare []float32) []float32
}

// square is the product of an n×n matrix and n rows of that many columns, which are as far apart.
func (d *Device) square(n, columns int, entry func(row, column int) float64) (forward, transposed func(dst, src []float32)) {
	product := d.set.Product(kernels.Product{Rows: n, Columns: columns, ARow: n, CRow: columns, Terms: kernels.Steps(n, 1, columns)})
	times := func(entry func(row, column int) float64) func(dst, src []float32) {
		matrix := d.heap.take(n * n)
		for i := range matrix {
			matrix[i] = float32(entry(i/n, i%n))
		}
		return func(dst, src []float32) { product(dst, matrix, src, nil) }
	}
	return times(entry), times(func(row, column int) float64 { return entry(column, row) })
}

func (d *Device) newBasis(t ops.Transform) basis {
	b := basis{Plan: fourier.New(t)}
	across, acrossBack := d.square(b.Q, frameGroup, b.Across)
	var down, downBack func(dst, src []float32)
	if b.P > 1 {
		down, downBack = d.square(b.P, b.Q*frameGroup, b.Down)
	}
	both := func(across, down func(dst, src []float32)) func(rows, spare []float32) []float32 {
		return func(rows, spare []float32) []float32 {
			for i := range b.P {
				across(spare[i*b.Q*frameGroup:], rows[i*b.Q*frameGroup:])
			}
			if down == nil {
				return spare
			}
			down(rows, spare)
			return rows
		}
	}
	b.forward, b.transposed = both(across, down), both(acrossBack, downBack)
	return b
}
