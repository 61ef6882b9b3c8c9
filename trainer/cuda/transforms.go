package cuda

import (
	"ablate/trainer/fourier"
	"ablate/trainer/ops"
)

const rowsPerThread = 8

// basis is a transform's plan, with its tables on the GPU.
type basis struct {
	fourier.Plan
	slots               ops.Tensor
	forward, transposed struct{ across, down ops.Tensor }
}

func (d *Device) basis(t ops.Transform) *basis {
	if d.bases[t] == nil {
		b := &basis{Plan: fourier.New(t)}
		b.slots = constant(d, converted[int32](b.Slots))
		b.forward.across, b.transposed.across = d.square(b.Q, b.Across)
		if b.P > 1 {
			b.forward.down, b.transposed.down = d.square(b.P, b.Down)
		}
		d.bases[t] = b
	}
	return d.bases[t]
}

// square stores a matrix and its transpose as multiply_rows reads them.
func (d *Device) square(n int, entry func(row, column int) float64) (forward, transposed ops.Tensor) {
	pitch := ceilDiv(n, rowsPerThread) * rowsPerThread
	byColumn, byRow := make([]float32, n*pitch), make([]float32, n*pitch)
	for row := range n {
		for column := range n {
			value := float32(entry(row, column))
			byColumn[column*pitch+row], byRow[row*pitch+column] = value, value
		}
	}
	return constant(d, byColumn), constant(d, byRow)
}

func converted[To int32 | float32, From int | float64](values []From) []To {
	all := make([]To, len(values))
	for i, v := range values {
		all[i] = To(v)
	}
	return all
}

// framing is Framing in transforms.cuh.
type framing struct {
	window, slots, gain               pointer
	samples, frame, frames, hop, lead int
}

// shortTime is the linear map from a sound to a spectrum, and its transpose.
type shortTime struct {
	*Device
	framing
	basis       *basis
	table       fourier.Table
	rows, spare ops.Tensor // [frame, frames]
}

func (d *Device) newShortTime(t ops.Transform, window []float64, gain ops.Tensor, binWeight func(bin int) float64) shortTime {
	b, size := d.basis(t), t.Frame()*t.Frames
	return shortTime{
		Device: d, basis: b, rows: d.words(size), spare: d.words(size),
		framing: framing{in(constant(d, converted[float32](window))), in(b.slots), in(gain), t.Samples, t.Frame(), t.Frames, t.Hop, t.Lead()},
		table:   b.Table.Weighed(func(row int) float64 { return binWeight(row % t.Bins) }),
	}
}

// multiply transforms the rows, and says where the result is.
func (s shortTime) multiply(across, down ops.Tensor) ([]*launch, ops.Tensor) {
	times := func(result, matrix, x ops.Tensor, batches, size, columns int) *launch {
		return s.each("multiply_rows", batches*ceilDiv(size, rowsPerThread)*columns/4, out(result), in(x), in(matrix), size, columns)
	}
	p, q := s.basis.P, s.basis.Q
	launches := only(times(s.spare, across, s.rows, p, q, s.frames))
	if p == 1 {
		return launches, s.spare
	}
	return append(launches, times(s.rows, down, s.spare, 1, p, q*s.frames)), s.rows
}

func (s shortTime) sumRows(result ops.Tensor, table fourier.Table, x ops.Tensor) *launch {
	return s.each("sum_rows", result.Size()/4, out(result), in(x), in(constant(s.Device, table)), s.frames)
}

func (s shortTime) toSpectrum(spectrum, sound ops.Tensor) []*launch {
	products, result := s.multiply(s.basis.forward.across, s.basis.forward.down)
	launches := append(only(s.each("cut_frames", s.rows.Size(), out(s.rows), in(sound), s.framing)), products...)
	return append(launches, s.sumRows(spectrum, s.table, result))
}

func (s shortTime) toSound(sound, spectrum ops.Tensor) []*launch {
	products, result := s.multiply(s.basis.transposed.across, s.basis.transposed.down)
	launches := append(only(s.sumRows(s.rows, s.table.Transposed(s.frame), spectrum)), products...)
	return append(launches, s.each("overlap_frames", s.samples, out(sound), in(result), s.framing))
}

func (d *Device) analyse(t ops.Transform, c ops.Call) passes {
	s := d.newShortTime(t, t.Window(), none, func(int) float64 { return 1 })
	return passes{s.toSpectrum(c.Out, c.In[0]), func() []*launch { return s.toSound(c.InGrad[0], c.OutGrad) }}
}

func (d *Device) synthesise(t ops.Transform, c ops.Call) passes {
	s := d.newShortTime(t, t.SynthesisWindow(), constant(d, converted[float32](t.Gain())), t.BinWeight)
	return passes{s.toSound(c.Out, c.In[0]), func() []*launch { return s.toSpectrum(c.InGrad[0], c.OutGrad) }}
}

func (d *Device) polar(phase bool, c ops.Call) passes {
	n := c.Out.Size()
	return passes{only(d.each("polar", n, out(c.Out), in(c.In[0]), phase)), func() []*launch {
		return only(d.each("polar_backward", n, out(c.InGrad[0]), in(c.In[0]), in(c.OutGrad), phase))
	}}
}

func (d *Device) modulate(op ops.Modulate, c ops.Call) passes {
	carriers := func(tensors []ops.Tensor) (magnitude, phase ops.Tensor) {
		if op.Magnitude {
			magnitude = tensors[1]
		}
		if op.Phase {
			phase = tensors[len(tensors)-1]
		}
		return magnitude, phase
	}
	n, spectrum := c.Out.Size()/2, c.In[0]
	magnitude, phase := carriers(c.In)
	return passes{only(d.each("modulate", n, out(c.Out), in(spectrum), in(magnitude), in(phase))), func() []*launch {
		dMagnitude, dPhase := carriers(c.InGrad)
		return only(d.each("modulate_backward", n, out(dMagnitude), out(dPhase), in(spectrum), in(magnitude), in(phase), in(c.OutGrad)))
	}}
}
