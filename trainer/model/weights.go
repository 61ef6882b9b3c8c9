package model

import (
	"fmt"
	"math"
	"slices"

	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/random"
)

// Tensor is a parameter, or a statistic of one, under PyTorch's name and in its layout.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// layout is the order of a parameter's values in PyTorch. On a device, every filter is [tap, in, out].
type layout int

const (
	plain       layout = iota
	convolution        // [out, in, tap]
	transposed         // [in, out, tap]
)

type parameter struct {
	name   string
	dims   []int // PyTorch's
	layout layout
	fanIn  int // it starts uniform in ±1/√fanIn, or without one in 0..1
	value  graph.Value
	offset int
}

// weight declares a parameter, or finds it if another part of the design has.
func (d *design) weight(p parameter, shape ops.Shape) graph.Value {
	if i := slices.IndexFunc(d.parameters, func(q parameter) bool { return q.name == p.name }); i >= 0 {
		return d.parameters[i].value
	}
	p.offset, p.value = d.stored, graph.Weight(shape, d.stored)
	d.parameters = append(d.parameters, p)
	d.stored += ops.Aligned(shape.Size())
	return p.value
}

func (d *design) layer(name string, kind layout, in, out int) (filter, bias graph.Value) {
	dims := []int{out, in, 3, 3}
	if kind == transposed {
		dims = []int{in, out, 3, 3}
	}
	fanIn := 9 * dims[1] // as PyTorch reckons it, also when transposed
	return d.weight(parameter{name: name + ".weight", dims: dims, layout: kind, fanIn: fanIn}, ops.Filter(in, out)),
		d.weight(parameter{name: name + ".bias", dims: []int{out}, fanIn: fanIn}, ops.Vector(out))
}

// shares is a learned scale for each tile.
func (d *design) shares(name string, shape ops.Shape) graph.Value {
	return d.weight(parameter{name: name, dims: []int{shape.Size()}}, shape)
}

// each pairs the index of every value in PyTorch's layout with its index among the device's weights.
func (p parameter) each(visit func(torch, device int)) {
	taps, ins, outs := p.value.C, p.value.H, p.value.W
	inStep, outStep := outs*taps, taps
	if p.layout == convolution {
		inStep, outStep = taps, ins*taps
	}
	for in := range ins {
		for out := range outs {
			for tap := range taps {
				visit(in*inStep+out*outStep+tap, p.offset+(tap*ins+in)*outs+out)
			}
		}
	}
}

// Initialise draws the weights as PyTorch would, from streams named by the seed and the parameter.
func (m *Model) Initialise(seed int64) { m.InitialiseFrom(fmt.Sprintf("seed %d:", seed)) }

// InitialiseFrom draws each parameter from the stream whose name is the prefix and the parameter's.
func (m *Model) InitialiseFrom(prefix string) {
	all := make([]float32, m.design.stored)
	for _, p := range m.design.parameters {
		stream := random.New(prefix + p.name)
		draw := stream.Uniform
		if p.fanIn > 0 {
			draw = func() float64 { return stream.Signed() / math.Sqrt(float64(p.fanIn)) }
		}
		values := random.Fill(p.value.Size(), 1, draw)
		p.each(func(torch, device int) { all[device] = values[torch] })
	}
	m.device.Write(m.weights, all)
}

// Weights returns a copy of every parameter.
func (m *Model) Weights() []Tensor { return m.read(m.weights, "") }

// SetWeights replaces every parameter. The tensors must be exactly those of this model.
func (m *Model) SetWeights(tensors []Tensor) error {
	if err := m.write(m.weights, "", tensors); err != nil {
		return err
	}
	for _, t := range tensors {
		if !slices.ContainsFunc(m.design.parameters, func(p parameter) bool { return p.name == t.Name }) {
			return fmt.Errorf("this model has no tensor %q", t.Name)
		}
	}
	return nil
}

func (m *Model) read(from ops.Tensor, prefix string) (tensors []Tensor) {
	all := make([]float32, m.design.stored)
	m.device.Read(all, from)
	for _, p := range m.design.parameters {
		data := make([]float32, p.value.Size())
		p.each(func(torch, device int) { data[torch] = all[device] })
		tensors = append(tensors, Tensor{Name: prefix + p.name, Shape: slices.Clone(p.dims), Data: data})
	}
	return tensors
}

func (m *Model) write(to ops.Tensor, prefix string, tensors []Tensor) error {
	all := make([]float32, m.design.stored)
	for _, p := range m.design.parameters {
		i := slices.IndexFunc(tensors, func(t Tensor) bool { return t.Name == prefix+p.name })
		if i < 0 {
			return fmt.Errorf("tensor %q is missing", prefix+p.name)
		}
		t := tensors[i]
		if !slices.Equal(t.Shape, p.dims) || len(t.Data) != p.value.Size() {
			return fmt.Errorf("tensor %q has shape %v, and this model needs %v", t.Name, t.Shape, p.dims)
		}
		p.each(func(torch, device int) { all[device] = t.Data[torch] })
	}
	m.device.Write(to, all)
	return nil
}
