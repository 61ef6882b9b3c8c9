package cpu

import (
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
	back         fourier.Table
	window       []float32
	phases, hops int // the transposed span of one group is [phases, hops]: Hop and the hops it covers, rounded up to 8
}

func (d *Device) newShortTime(t ops.Transform, window []float64, binWeight func(bin int) float64) *shortTime {
	if _, known := d.bases[t]; !known {
		d.bases[t] = d.newBasis(t)
	}
	s := &shortTime{Device: d, Transform: t, basis: d.bases[t], window: narrow(window)}
	s.phases, s.hops = ceilDiv(t.Hop, 8)*8, ceilDiv(frameGroup+t.Frame()/t.Hop, 8)*8
	s.Table = s.Table.Weighed(func(row int) float64 { return binWeight(row % t.Bins) })
	s.back = s.Table.Transposed(t.Frame())
	return s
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

// sumRows runs a table on one group of frames.
func (s *shortTime) sumRows(table fourier.Table, dst []float32, dstRow int, src []float32, srcRow int) {
	for i, sum := range table {
		s.set.Combine(dst[i*dstRow:][:frameGroup], sum.Weights[0], src[int(sum.Rows[0])*srcRow:], sum.Weights[1], src[int(sum.Rows[1])*srcRow:])
	}
}

// eachSample pairs the rows of frames with their places in the transposed span.
func (s *shortTime) eachSample(frames, byPhase []float32, visit func(row, place []float32, window float32)) {
	for phase := range min(s.Hop, len(s.window)) {
		for n, at := phase, phase*s.hops; n < len(s.window); n, at = n+s.Hop, at+1 {
			visit(frames[s.Slots[n]*frameGroup:][:frameGroup], byPhase[at:][:frameGroup], s.window[n])
		}
	}
}

func (s *shortTime) toSpectrum(spectrum, span []float32) {
	s.run(work{s.Frames / frameGroup, func(group int, scratch *arena) {
		byPhase, frames, spare := scratch.take(s.phases*s.hops), scratch.take(s.Frame()*frameGroup), scratch.take(s.Frame()*frameGroup)
		s.set.Transpose(byPhase, span[group*frameGroup*s.Hop:], s.hops, s.phases, s.hops, s.Hop)
		s.eachSample(frames, byPhase, func(row, place []float32, window float32) { s.set.Scale(row, window, place) })
		s.sumRows(s.Table, spectrum[group*frameGroup:], s.Frames, s.forward(frames, spare), frameGroup)
	}})
}

func (s *shortTime) toSpan(spectrum []float32) []float32 {
	groups, size := s.Frames/frameGroup, s.phases*s.hops
	parts, span := s.shared.take(groups*size), s.newSpan()
	s.run(work{groups, func(group int, scratch *arena) {
		byPhase, rows, spare := scratch.zeros(size), scratch.take(s.Frame()*frameGroup), scratch.take(s.Frame()*frameGroup)
		s.sumRows(s.back, rows, frameGroup, spectrum[group*frameGroup:], s.Frames)
		s.eachSample(s.transposed(rows, spare), byPhase, func(row, place []float32, window float32) {
			s.set.Combine(place, 1, place, window, row)
		})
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
