package model

import (
	"fmt"

	"ablate/trainer/graph"
)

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
	return Losses{number(r.loss), number(r.imageLoss), number(m.design.spectrogramLoss), number(m.design.waveformLoss)}
}

func (p *program) getAll(values []graph.Value) (all Planes) {
	for _, v := range values {
		all = append(all, p.Get(v))
	}
	return all
}
