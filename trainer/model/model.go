// Package model is PixInWav: two U-Nets that hide a picture in a sound's spectrogram and get it back.
// Pictures are [3, S, S] in 0..1, and sounds have Config.Samples values in -1..1.
package model

import (
	"fmt"

	"ablate/trainer/air"
	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

// Model is a set of weights on a device. It serves one goroutine at a time.
type Model struct {
	design    *design
	device    ops.Device
	weights   ops.Tensor
	optimiser *optimiser
	programs  map[string]*program // compiled when first used
}

// Sample is a picture to hide, and what it meets on its way.
type Sample struct {
	Secret, Cover []float32
	Wet           float32   // the share of reverberation, in 0..1
	Response      []float32 // of the room, if Wet > 0; no longer than the cover
	Noise         []float32 // white, at any level, if the channel adds noise
}

// Losses is the loss and its three terms, before their weights.
type Losses struct {
	Total, Image, Spectrogram, Waveform float64
}

// Planes holds each carrier's [bins, frames], magnitude first.
type Planes [][]float32

// Outcome is what became of a sample.
type Outcome struct {
	Losses
	Sent, Revealed []float32
	Stego          Planes // as the revealing networks got them
}

// New makes a model whose weights are all 0. The config must be one that package params has resolved.
func New(c params.Config, device ops.Device) (*Model, error) {
	if _, known := embeddings[c.Embedding]; !known && !c.Air() {
		return nil, fmt.Errorf("unknown embedding %q", c.Embedding)
	}
	d := newDesign(c)
	return &Model{design: d, device: device, weights: device.Alloc(ops.Vector(d.stored)), programs: map[string]*program{}}, nil
}

// Evaluate takes a sample through the model's own channel, without learning from it.
func (m *Model) Evaluate(s Sample) (Outcome, error) {
	if m.design.Air() {
		out, err := m.revealFromAir(m.simulate(s), s.Secret)
		out.Sent = AirSettings(m.design.Config).Send(s.Secret, s.Cover)
		return out, err
	}
	r, p, err := m.runSample("evaluate", s, graph.Weights{Values: m.weights}, func(r route) []graph.Value {
		return append([]graph.Value{m.design.sent, r.revealed}, r.received...)
	})
	if err != nil {
		return Outcome{}, err
	}
	out := m.outcome(p, r)
	out.Stego = p.getAll(r.received)
	return out, m.device.Err()
}

// EvaluateDryAndWet is Evaluate without the sample's room and with it, but hides the picture only once. It leaves out Stego.
func (m *Model) EvaluateDryAndWet(s Sample) (dry, wet Outcome, err error) {
	d := m.design
	if d.Air() {
		if wet, err = m.Evaluate(s); err == nil {
			s.Wet = 0
			dry, err = m.Evaluate(s)
		}
		return dry, wet, err
	}
	r, p, err := m.runSample("evaluate dry and", s, graph.Weights{Values: m.weights}, func(r route) []graph.Value {
		return []graph.Value{d.sent, r.revealed, d.dry.revealed, d.dry.loss, d.dry.imageLoss}
	})
	if err != nil {
		return dry, wet, err
	}
	return m.outcome(p, d.dry), m.outcome(p, r), m.device.Err()
}

func (m *Model) outcome(p *program, r route) Outcome {
	return Outcome{Losses: m.losses(p, r), Sent: p.Get(m.design.sent), Revealed: p.Get(r.revealed)}
}

// Hear analyses a sound, as a receiver does.
func (m *Model) Hear(sound []float32) (Planes, error) {
	d := m.design
	if d.Air() {
		return m.HearAir(air.Receive(sound)), nil
	}
	p, err := m.run("hear", graph.Weights{}, [][]float32{sound}, func() (inputs, outputs []graph.Value) {
		return []graph.Value{d.cover}, d.planes(d.analyse(d.cover))
	})
	if err != nil {
		return nil, err
	}
	return p.getAll(p.outputs), m.device.Err()
}

// Reveal reads the picture from the planes of Hear or Evaluate.
func (m *Model) Reveal(planes Planes) ([]float32, error) {
	d := m.design
	if d.Air() {
		out, err := m.revealFromAir(planes, planes[0])
		return out.Revealed, err
	}
	p, err := m.run("reveal", graph.Weights{Values: m.weights}, planes, func() (inputs, outputs []graph.Value) {
		for range d.dry.received {
			inputs = append(inputs, graph.Input(d.plane))
		}
		return inputs, []graph.Value{d.decode(inputs)}
	})
	if err != nil {
		return nil, err
	}
	return p.Get(p.outputs[0]), m.device.Err()
}

// program is a compiled part of the design.
type program struct {
	*graph.Program
	inputs, outputs []graph.Value
}

// run feeds data to the named program, which describe defines the first time.
func (m *Model) run(name string, weights graph.Weights, data [][]float32, describe func() (inputs, outputs []graph.Value)) (*program, error) {
	p := m.programs[name]
	if p == nil {
		inputs, outputs := describe()
		compiled, err := graph.Compile(m.device, weights, outputs...)
		if err != nil {
			return nil, err
		}
		p = &program{compiled, inputs, outputs}
		m.programs[name] = p
	}
	if len(data) != len(p.inputs) {
		return nil, fmt.Errorf("%s: got %d inputs for %d", name, len(data), len(p.inputs))
	}
	for i, input := range p.inputs {
		if !p.Needs(input) {
			continue
		}
		if len(data[i]) != input.Size() {
			return nil, fmt.Errorf("%s: input %d has %d values, not %d", name, i, len(data[i]), input.Size())
		}
		p.Set(input, data[i])
	}
	return p, p.Run()
}

// runSample computes a sample's losses, and more outputs, on the route that the sample takes.
func (m *Model) runSample(name string, s Sample, weights graph.Weights, more func(route) []graph.Value) (route, *program, error) {
	d, r := m.design, m.design.dry
	if d.Air() {
		p, err := m.restore(name, weights, m.simulate(s), s.Secret)
		return r, p, err
	}
	var response []float32
	if s.Wet > 0 {
		name, r = name+" in a room", d.reverberant
		response = make([]float32, d.Samples())
		copy(response, s.Response)
	}
	p, err := m.run(name, weights, [][]float32{s.Secret, s.Cover, response, s.Noise, {s.Wet}}, func() (inputs, outputs []graph.Value) {
		return []graph.Value{d.secret, d.cover, d.response, d.noise, d.wet},
			append([]graph.Value{r.loss, r.imageLoss, d.spectrogramLoss, d.waveformLoss}, more(r)...)
	})
	return r, p, err
}

func (m *Model) losses(p *program, r route) Losses {
	number := func(v graph.Value) float64 { return float64(p.Get(v)[0]) }
	if m.design.Air() {
		return Losses{Total: number(r.loss), Image: number(r.loss)}
	}
	return Losses{number(r.loss), number(r.imageLoss), number(m.design.spectrogramLoss), number(m.design.waveformLoss)}
}

func (p *program) getAll(values []graph.Value) (all Planes) {
	for _, v := range values {
		all = append(all, p.Get(v))
	}
	return all
}
