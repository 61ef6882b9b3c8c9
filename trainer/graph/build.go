package graph

import (
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"ablate/trainer/ops"
)

// use is one op at work: the buffers of its ops.Call, and the instructions that run its two passes.
type use struct {
	op                ops.Op
	shapes            []ops.Shape // of the inputs
	in, inGrad        []*buffer
	out, outGrad      *buffer
	forward, backward *instruction
}

// builder turns values into Gorgonia nodes.
type builder struct {
	graph   *gorgonia.ExprGraph
	nodes   uint32
	uses    []*use
	anchors gorgonia.Nodes
}

func (b *builder) leaf(value *buffer) *gorgonia.Node {
	b.nodes++
	n := gorgonia.NewVector(b.graph, value.Dtype(), gorgonia.WithName(fmt.Sprint("in", b.nodes)), gorgonia.WithShape(value.Size()))
	return gorgonia.Must(n, gorgonia.Let(n, value))
}

func (b *builder) node(i *instruction, inputs ...*gorgonia.Node) *gorgonia.Node {
	b.nodes++
	i.id, i.arity = b.nodes, len(inputs)
	return gorgonia.Must(gorgonia.ApplyOp(i, inputs...))
}

// apply adds an op. Its derivative is one node that runs the backward kernel, and one for each gradient written.
func (b *builder) apply(op ops.Op, shapes []ops.Shape, inputs gorgonia.Nodes, learned []bool) *gorgonia.Node {
	u := &use{op: op, shapes: shapes, inGrad: make([]*buffer, len(inputs)), out: newBuffer(op.Output(shapes))}
	for _, input := range inputs {
		u.in = append(u.in, resultOf(input))
	}
	b.uses = append(b.uses, u)
	u.forward = &instruction{result: u.out, learned: learned}
	u.forward.derive = func(output, gradient *gorgonia.Node) gorgonia.Nodes {
		u.outGrad = resultOf(gradient)
		u.backward = &instruction{result: u.outGrad}
		done := b.node(u.backward, output, gradient)
		gradients := make(gorgonia.Nodes, len(inputs))
		for i := range inputs {
			if learned[i] {
				u.inGrad[i] = newBuffer(shapes[i])
				gradients[i] = b.node(&instruction{result: u.inGrad[i]}, done)
			}
		}
		return gradients
	}
	return b.node(u.forward, inputs...)
}

// fork gives n branches of a value. Left alone, Gorgonia would sum their gradients with its own Add,
// which cannot read a handle. So all but the first hang from an anchor of their own, which draws the
// gradient to them, and the first, which is derived last, sums them all on the device.
func (b *builder) fork(value *gorgonia.Node, n int) gorgonia.Nodes {
	shared := resultOf(value)
	gradients := make(gorgonia.Nodes, n)
	first := b.node(&instruction{result: shared, learned: []bool{true}, derive: func(_, gradient *gorgonia.Node) gorgonia.Nodes {
		gradients[0] = gradient
		sum := ops.Sum{Weights: slices.Repeat([]float32{1}, n)}
		return gorgonia.Nodes{b.apply(sum, slices.Repeat([]ops.Shape{shared.tensor.Shape}, n), gradients, nil)}
	}}, value)
	branches := gorgonia.Nodes{first}
	for i := 1; i < n; i++ {
		anchor := b.leaf(newBuffer(shared.tensor.Shape))
		b.anchors = append(b.anchors, anchor)
		branch := &instruction{result: shared, learned: []bool{true, false}, derive: func(_, gradient *gorgonia.Node) gorgonia.Nodes {
			gradients[i] = gradient
			return gorgonia.Nodes{gradient, nil}
		}}
		branches = append(branches, b.node(branch, anchor, first))
	}
	return branches
}

// pass is an instruction that runs a kernel, and the buffers that the kernel reads and writes.
type pass struct {
	*instruction
	touched []*buffer
}

// schedule notes the order in which Gorgonia runs the kernels. Each run of its machine starts a goroutine,
// which would move a step from core to core, so it runs only this once.
func (b *builder) schedule() (passes []pass, _ error) {
	note := func(i *instruction, touched ...[]*buffer) {
		i.run = func() { passes = append(passes, pass{i, slices.Concat(touched...)}) }
	}
	for _, u := range b.uses {
		if note(u.forward, u.in, []*buffer{u.out}); u.backward != nil {
			note(u.backward, u.in, []*buffer{u.out}, u.inGrad, []*buffer{u.outGrad})
		}
	}
	err := gorgonia.NewTapeMachine(b.graph).RunAll()
	return passes, err
}

func newBuffer(shape ops.Shape) *buffer { return &buffer{tensor: ops.Tensor{Shape: shape}} }
