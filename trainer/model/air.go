package model

import (
	"slices"

	"ablate/trainer/air"
	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

// The air embedding leaves the sound to package air, whose receiver gives a rough picture and the size of its
// error. A small network learns to find that error. It works in units of the error's size, so one network
// serves every room.

// AirSettings are the sender's, for a config with the air embedding.
func AirSettings(c params.Config) air.Settings {
	return air.Settings{SNR: c.SoundSNR, PlanSNR: c.PlanSNR, Compand: c.Compand}
}

// overTheAir designs the network. The secret, the rough picture and the result are all divided by the error's size.
func (d *design) overTheAir() {
	rough, detail := graph.Input(d.secret.Shape), graph.Input(d.secret.Shape)
	fold := d.foldTo(d.ImageSize / 2)
	convolve := func(name string, x graph.Value, outputs int) graph.Value {
		filter, bias := d.layer("reveal."+name, convolution, x.C, outputs)
		return graph.Apply(ops.Conv{}, filter, bias, x)
	}
	// Noise is the part of each feature that is small, so clipping picks it out. The layers' own LeakyReLU is nearly linear.
	clip := ops.Round{Step: 0x1p-20, Limit: 0.5}
	x := graph.Apply(clip, convolve("conv1", graph.Apply(fold, detail), d.Width))
	x = graph.Apply(clip, convolve("conv2", x, d.Width))
	correction := graph.Apply(fold.Inverse(d.secret.Shape), convolve("conv3", x, fold.Shape.C))

	r := route{received: []graph.Value{rough, detail}, revealed: add(rough, correction)}
	r.loss = graph.Apply(ops.MeanError{}, r.revealed, d.secret)
	d.dry = r
}

// HearAir gives what Reveal takes of a reception: the rough picture, and the size of its error.
func (m *Model) HearAir(r *air.Reception) Planes {
	picture, deviation := r.Picture(m.design.Compand)
	return Planes{picture, {float32(deviation)}}
}

func (m *Model) simulate(s Sample) Planes {
	room := air.Room{Response: s.Response, Wet: float64(s.Wet), NoiseSNR: *m.design.NoiseSNR, Noise: s.Noise}
	return m.HearAir(AirSettings(m.design.Config).Simulate(s.Secret, s.Cover, room))
}

// restore runs the network on what was heard, and gives the loss against a secret.
func (m *Model) restore(name string, weights graph.Weights, heard Planes, secret []float32) (*program, error) {
	d, unit := m.design, 1/heard[1][0]
	rough := times(heard[0], unit)
	return m.run(name, weights, [][]float32{times(secret, unit), rough, detailOf(rough, d.ImageSize)}, func() (inputs, outputs []graph.Value) {
		return append([]graph.Value{d.secret}, d.dry.received...), []graph.Value{d.dry.loss, d.dry.revealed}
	})
}

func (m *Model) revealFromAir(heard Planes, secret []float32) (Outcome, error) {
	p, err := m.restore("reveal", graph.Weights{Values: m.weights}, heard, secret)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Losses: m.losses(p, m.design.dry), Revealed: times(p.Get(m.design.dry.revealed), heard[1][0]), Stego: heard}, m.device.Err()
}

func times(values []float32, factor float32) []float32 {
	values = slices.Clone(values)
	for i := range values {
		values[i] *= factor
	}
	return values
}

// detailOf is a picture less its blur, as brightness and two differences of colour.
// Without brightness itself, and with colour as strong as the rest, the network learns in a few hundred steps.
func detailOf(picture []float32, side int) []float32 {
	detail, area := slices.Clone(picture), side*side
	for plane := range slices.Chunk(detail, area) {
		for _, step := range []int{1, side} {
			blur(plane, step, side+1-step, side)
		}
	}
	for i := range area {
		r, g, b := picture[i]-detail[i], picture[area+i]-detail[area+i], picture[2*area+i]-detail[2*area+i]
		detail[i], detail[area+i], detail[2*area+i] = (r+g+b)/6, (r-b)/2, (r+b-2*g)/3
	}
	return detail
}

// blur smooths each line of a plane, forwards and then backwards. step and across are the strides along a line and between lines.
func blur(plane []float32, step, across, side int) {
	const kept = 0.6
	follow := func(at, from int) {
		for range side {
			plane[at] += kept * (plane[from] - plane[at])
			at, from = at+across, from+across
		}
	}
	for i := 1; i < side; i++ {
		follow(i*step, (i-1)*step)
	}
	for i := side - 2; i >= 0; i-- {
		follow(i*step, (i+1)*step)
	}
}
