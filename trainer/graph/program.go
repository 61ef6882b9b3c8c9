package graph

import (
	"fmt"
	"sync"

	"gorgonia.org/gorgonia"

	"ablate/trainer/ops"
)

// Weights is the memory that a model's programs share.
type Weights struct {
	Values    ops.Tensor
	Gradients ops.Tensor // laid out as Values; only for training
}

// Program computes some values, and perhaps the weights' gradients, each time it runs.
type Program struct {
	device  ops.Device
	run     func()
	buffers map[*origin]*buffer
}

// building is held while a graph is built: Gorgonia's pools of nodes and types are not safe to share.
var building sync.Mutex

// Compile prepares a program for the outputs. If weights has Gradients, the first output is the loss, the
// others are values on the way to it, and a run also writes its gradient by every weight.
func Compile(device ops.Device, weights Weights, outputs ...Value) (*Program, error) {
	building.Lock()
	defer building.Unlock()
	p := &Program{device: device, buffers: map[*origin]*buffer{}}
	b := &builder{graph: gorgonia.NewGraph()}
	order := needed(outputs)
	readers := map[*origin]int{} // that send a gradient back
	if weights.Gradients.Exists() {
		for _, o := range needed(outputs[:1]) {
			for _, v := range o.in {
				if v.learned {
					readers[v.origin]++
				}
			}
		}
	}

	nodes := map[*origin]gorgonia.Nodes{} // a value's branches that are still unread
	var learned []*origin
	var leaves gorgonia.Nodes
	for _, o := range order {
		var node *gorgonia.Node
		if o.op == nil {
			node = b.leaf(&buffer{tensor: p.source(o, weights), fixed: true})
		} else {
			inputs, differentiable := make(gorgonia.Nodes, len(o.in)), make([]bool, len(o.in))
			for i, v := range o.in {
				branches := nodes[v.origin]
				inputs[i], differentiable[i] = branches[0], v.learned
				if len(branches) > 1 {
					nodes[v.origin] = branches[1:]
				}
			}
			node = b.apply(o.op, shapes(o.in), inputs, differentiable)
		}
		if o.weight {
			learned, leaves = append(learned, o), append(leaves, node)
		}
		p.buffers[o], nodes[o] = resultOf(node), gorgonia.Nodes{node}
		if readers[o] > 1 {
			nodes[o] = b.fork(node, readers[o])
		}
	}

	if weights.Gradients.Exists() {
		one := b.leaf(&buffer{tensor: p.source(Constant(ops.Vector(1), []float32{1}).origin, weights), fixed: true})
		gradients, err := gorgonia.Backpropagate(nodes[outputs[0].origin], gorgonia.Nodes{one}, append(leaves, b.anchors...))
		if err != nil {
			return nil, fmt.Errorf("differentiating the model: %w", err)
		}
		for i, o := range learned {
			*resultOf(gradients[i]) = buffer{tensor: weights.Gradients.View(o.offset, o.shape), fixed: true}
		}
	}
	for _, v := range outputs {
		if kept := p.buffers[v.origin]; !kept.fixed {
			*kept = buffer{tensor: device.Alloc(v.shape), fixed: true}
		}
	}
	passes, err := b.schedule()
	if err != nil {
		return nil, err
	}
	planMemory(device, passes)
	for _, u := range b.uses {
		u.bind(device)
	}
	p.run = func() {
		for _, pass := range passes {
			pass.run()
		}
	}
	if recorder, ok := device.(ops.Recorder); ok {
		p.run = recorder.Record(p.run)
	}
	return p, device.Err()
}

// source is the memory of a value that no op computes.
func (p *Program) source(o *origin, weights Weights) ops.Tensor {
	if o.weight {
		return weights.Values.View(o.offset, o.shape)
	}
	t := p.device.Alloc(o.shape)
	if o.constant != nil {
		p.device.Write(t, o.constant)
	}
	return t
}

func (u *use) bind(device ops.Device) {
	call := ops.Call{Out: u.out.tensor, InGrad: make([]ops.Tensor, len(u.in))}
	for i, shape := range u.shapes {
		call.In = append(call.In, u.in[i].tensor.View(0, shape))
		if u.inGrad[i] != nil {
			call.InGrad[i] = u.inGrad[i].tensor.View(0, shape)
		}
	}
	if u.backward != nil {
		call.OutGrad = u.outGrad.tensor.View(0, call.Out.Shape)
	}
	kernel := device.Bind(u.op, call)
	u.forward.run = kernel.Forward
	if u.backward != nil {
		u.backward.run = kernel.Backward
	}
}

// Needs reports whether the program reads an input.
func (p *Program) Needs(input Value) bool { return p.buffers[input.origin] != nil }

// Set gives an input its values.
func (p *Program) Set(input Value, data []float32) {
	p.device.Write(p.buffers[input.origin].tensor, data)
}

// Run computes the outputs from the inputs as they were last set.
func (p *Program) Run() error {
	p.run()
	return p.device.Err()
}

// Get returns a copy of an output.
func (p *Program) Get(output Value) []float32 {
	data := make([]float32, output.Size())
	p.device.Read(data, p.buffers[output.origin].tensor)
	return data
}
