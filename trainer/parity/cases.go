package parity

import (
	"math/rand/v2"

	"ablate/trainer/ops"
	"ablate/trainer/random"
)

type drawer struct{ *rand.Rand }

// between includes both ends.
func (d drawer) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d drawer) fixed(shape ops.Shape) Input {
	return Input{Shape: shape, Values: random.Fill(shape.Size(), 1, func() float64 { return 2*d.Float64() - 1 })}
}

func (d drawer) learned(shape ops.Shape) Input {
	in := d.fixed(shape)
	in.Learned = true
	return in
}

// eighths is an input of multiples of 1/8, plus an offset.
func (d drawer) eighths(shape ops.Shape, offset float64) Input {
	return Input{shape, random.Fill(shape.Size(), 1, func() float64 { return float64(d.between(-8, 8))/8 + offset }), true}
}

// layer is a filter and a bias. With an image of eighths, every sum is an odd multiple of 1/128, and so far from 0.
func (d drawer) layer(in, out int, images ...Input) []Input {
	return append([]Input{d.eighths(ops.Filter(in, out), 0), d.eighths(ops.Vector(out), 1./128)}, images...)
}

func (d drawer) layers() (cases []Case) {
	wide := func() int { return 16 * d.between(1, 3) }
	image := func(c, h, w int, interleaved bool) Input {
		return d.eighths(ops.Shape{C: c, H: h, W: w, Interleaved: interleaved}, 0)
	}
	unlearned := func(in Input) Input {
		in.Learned = false
		return in
	}
	for i, x := range []Input{
		unlearned(image(d.between(1, 3), 32*d.between(1, 3), 32*d.between(1, 2), false)),
		image(d.between(1, 4), 32*d.between(1, 3), 32*d.between(1, 2), false),
		image(8<<d.IntN(3), 32, 32*d.between(1, 2), false),
		image(wide(), 8*d.between(1, 3), 8*d.between(1, 3), true),
		image(1, 32*d.between(1, 2), 32*d.between(1, 2), false),
	} {
		w := max(wide(), 16*i)
		first := d.layer(x.C, w)
		cases = append(cases, Case{ops.Down{}, []Input{x, first[0], first[1], d.learned(ops.Filter(w, w)), d.learned(ops.Vector(w))}})
	}

	h, w, a, b := 8*d.between(1, 4), 8*d.between(1, 5), wide(), wide()
	cases = append(cases,
		Case{ops.Conv{}, d.layer(a+b, wide(), image(a, h, w, true), image(b, h, w, true))},
		Case{ops.Conv{}, d.layer(a, wide(), image(a, w, h, true))},
		Case{ops.Conv{}, d.layer(32+3, 32, image(32, 2*h, 2*w, false), unlearned(image(3, 2*h, 2*w, false)))},
		Case{ops.TConv{Stride: 4, Interleaved: true}, d.layer(a, b, image(a, d.between(1, 4), d.between(1, 9), true))},
		Case{ops.TConv{Stride: 2, Pad: 1, Interleaved: true}, d.layer(b, a, image(b, d.between(1, 9), d.between(1, 9), true))},
		Case{ops.TConv{Stride: 4}, d.layer(a, d.between(1, 9), image(a, h, w, true))},
	)
	for _, most := range []int{3, 9, 33} {
		h, w, a, b = 16*d.between(1, 2), 16*d.between(1, 6), d.between(1, most), d.between(1, 4)
		cases = append(cases,
			Case{ops.Conv{}, d.layer(a+b, a, image(a, h, w, false), unlearned(image(b, h, w, false)))},
			Case{ops.Conv{}, d.layer(a+b, b, image(b, h, w, false), image(a, h, w, false))},
			Case{ops.TConv{Stride: 2, Pad: 1}, d.layer(a, a, image(a, h-1, w-1, false))},
		)
	}
	return cases
}

func (d drawer) pictures() []Case {
	h, w, in, out := 32*d.between(1, 3), 32*d.between(1, 3), d.between(1, 8), d.between(1, 8)
	tiles := ops.Rearrange{Shape: ops.Planes(in, h, w), Axes: [4]ops.Axis{
		{Size: 1}, {Size: h, From: in * w, To: w}, {Size: in, From: w, To: h * w}, {Size: w, From: 1, To: 1},
	}}
	subsample := ops.Rearrange{Shape: ops.Planes(1, h/4, w/2), Axes: [4]ops.Axis{
		{Size: 1}, {Size: h / 4, From: 4 * w, To: w / 2}, {Size: 1}, {Size: w / 2, From: 2, To: 1},
	}}
	picture := ops.Planes(3, h, w)
	return []Case{
		{ops.Mix{}, []Input{d.learned(ops.Planes(1, out, in)), d.learned(ops.Planes(in, h, w))}},
		{ops.Mix{}, []Input{d.fixed(ops.Planes(1, in, out)), d.learned(ops.Planes(out, h, w))}},
		{ops.Join{}, []Input{d.learned(ops.Vector(2)), d.learned(ops.Vector(1)), d.learned(picture), d.learned(picture)}},
		{tiles, []Input{d.learned(ops.Planes(1, h, in*w))}},
		{subsample, []Input{d.learned(ops.Planes(1, h, w))}},
		{ops.Stretch{H: 2 * h, W: w}, []Input{d.fixed(ops.Planes(1, h, w))}},
		{ops.Stretch{H: 4 * h, W: 2 * w}, []Input{d.fixed(ops.Planes(1, h, w))}},
	}
}

func (d drawer) transforms() (cases []Case) {
	for _, cosine := range []bool{false, true} {
		t := ops.Transform{Cosine: cosine, Bins: 256 << d.IntN(2), Frames: 64 * d.between(1, 2), Hop: d.between(60, 132)}
		t.Samples = t.Span() - 2*t.Lead() + d.IntN(t.Hop)
		cases = append(cases,
			Case{ops.Analyse{Transform: t}, []Input{d.learned(ops.Vector(t.Samples))}},
			Case{ops.Synthesise{Transform: t}, []Input{d.learned(t.Spectrum())}},
		)
	}
	lapped := ops.Transform{Cosine: true, Lapped: true, Bins: 256, Frames: 64, Hop: 256, Samples: 16880}
	plane := ops.Planes(1, 32*d.between(1, 4), 32*d.between(1, 4))
	z := d.eighths(ops.Planes(2, plane.H, plane.W), 0) // so some bins are 0, and some on the axes
	cover := Input{Shape: z.Shape, Values: z.Values}
	return append(cases,
		Case{ops.Analyse{Transform: lapped}, []Input{d.learned(ops.Vector(lapped.Samples))}},
		Case{ops.Synthesise{Transform: lapped}, []Input{d.learned(lapped.Spectrum())}},
		Case{ops.Magnitude{}, []Input{z}},
		Case{ops.Phase{}, []Input{z}},
		Case{ops.Modulate{Magnitude: true}, []Input{cover, d.learned(plane)}},
		Case{ops.Modulate{Phase: true}, []Input{cover, d.learned(plane)}},
		Case{ops.Modulate{Magnitude: true, Phase: true}, []Input{cover, d.learned(plane), d.learned(plane)}},
	)
}

func (d drawer) sounds() []Case {
	sound, taps := ops.Vector(d.between(3000, 20000)), 2*d.between(1, 1023)+1
	return []Case{
		{ops.Convolve{}, []Input{d.learned(sound), d.fixed(sound)}},
		{ops.Convolve{Delay: taps / 2}, []Input{d.learned(sound), d.fixed(ops.Vector(taps))}},
		{ops.MatchEnergy{}, []Input{d.learned(sound), d.learned(sound)}},
		{ops.MatchEnergy{}, []Input{d.fixed(sound), d.learned(sound)}},
		{ops.Wrap{Period: 1. / 32}, []Input{d.learned(sound)}},
		{ops.Round{Step: 1. / 128, Limit: 0.75}, []Input{d.learned(sound)}},
		{ops.Blend{}, []Input{d.learned(sound), d.learned(sound), d.fixed(ops.Vector(1))}},
	}
}

func (d drawer) learning() (cases []Case) {
	long := ops.Vector(d.between(1, 30000))
	for _, op := range []ops.SoftDTW{{Frame: 1, Band: 16}, {Frame: 1, Band: d.IntN(40)}, {Frame: d.between(2, 9), Band: d.IntN(9)}, {Frame: 1, Band: 300}, {Frame: 600}} {
		sound := ops.Vector(d.between(1, 600))
		cases = append(cases, Case{op, []Input{d.learned(sound), d.fixed(sound)}})
	}
	square := d.fixed(long)
	for i, v := range square.Values {
		square.Values[i] = v * v
	}
	return append(cases,
		Case{ops.Sum{Weights: []float32{0.5}}, []Input{d.learned(long)}},
		Case{ops.Sum{Weights: []float32{1, 1}}, []Input{d.fixed(long), d.learned(long)}},
		Case{ops.Sum{Weights: []float32{0.75, 0.25, -2}}, []Input{d.learned(long), d.learned(long), d.learned(long)}},
		Case{ops.MeanSquare{}, []Input{d.learned(long)}},
		Case{ops.MeanError{}, []Input{d.eighths(long, 0), {Shape: long, Values: d.eighths(long, 0).Values}}},
		Case{ops.Adam{}, []Input{d.fixed(long), d.fixed(long), square, {Shape: ops.Vector(2), Values: []float32{0.01, 3}}}},
	)
}
