// Package graph runs ops as a Gorgonia graph: Gorgonia differentiates and schedules it, and a device does the arithmetic.
package graph

import "ablate/trainer/ops"

// Value is a tensor that a program reads or computes. It is a description, and holds no memory.
type Value struct {
	ops.Shape
	*origin
}

// origin is what the reshaped views of a value share.
type origin struct {
	shape    ops.Shape
	op       ops.Op
	in       []Value
	constant []float32
	weight   bool
	offset   int  // of a weight, among all weights
	learned  bool // it depends on a weight, so it has a gradient
}

func newValue(o *origin) Value { return Value{o.shape, o} }

// Input is a value that is set before each run.
func Input(shape ops.Shape) Value { return newValue(&origin{shape: shape}) }

// Constant is a value that never changes.
func Constant(shape ops.Shape, data []float32) Value {
	return newValue(&origin{shape: shape, constant: data})
}

// Weight is a learned value, stored offset values into the model's weights.
func Weight(shape ops.Shape, offset int) Value {
	return newValue(&origin{shape: shape, weight: true, offset: offset, learned: true})
}

// Apply is the result of an op.
func Apply(op ops.Op, in ...Value) Value {
	result := &origin{op: op, in: in, shape: op.Output(shapes(in))}
	for _, v := range in {
		result.learned = result.learned || v.learned
	}
	return newValue(result)
}

// Reshape is the same values under another shape, at no cost.
func (v Value) Reshape(shape ops.Shape) Value { return Value{shape, v.origin} }

// Walk calls visit for each op that the outputs need, inputs first.
func Walk(visit func(op ops.Op, in []ops.Shape), outputs ...Value) {
	for _, o := range needed(outputs) {
		if o.op != nil {
			visit(o.op, shapes(o.in))
		}
	}
}

func needed(outputs []Value) (order []*origin) {
	seen := map[*origin]bool{}
	var add func(values []Value)
	add = func(values []Value) {
		for _, v := range values {
			if !seen[v.origin] {
				seen[v.origin] = true
				add(v.in)
				order = append(order, v.origin)
			}
		}
	}
	add(outputs)
	return order
}

func shapes(values []Value) []ops.Shape {
	all := make([]ops.Shape, len(values))
	for i, v := range values {
		all[i] = v.Shape
	}
	return all
}
