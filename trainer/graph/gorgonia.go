package graph

import (
	"fmt"
	"hash"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"ablate/trainer/ops"
)

// buffer is a tensor as Gorgonia sees it: an opaque handle, so that its values can stay on any device.
type buffer struct {
	tensor ops.Tensor // only its shape, until memory is planned
	fixed  bool       // it keeps its memory between runs
}

var bufferType = gorgonia.TensorType{Dims: 1, Of: tensor.Float32}

func (b *buffer) Shape() tensor.Shape        { return tensor.Shape{b.Size()} }
func (b *buffer) Size() int                  { return b.tensor.Size() }
func (b *buffer) Data() any                  { return b.tensor }
func (b *buffer) Dtype() tensor.Dtype        { return tensor.Float32 }
func (b *buffer) Uintptr() uintptr           { return uintptr(b.tensor.Address) }
func (b *buffer) MemSize() uintptr           { return 4 * uintptr(b.Size()) }
func (b *buffer) Format(f fmt.State, _ rune) { _, _ = fmt.Fprint(f, b.tensor.Shape) }

// instruction is a Gorgonia op that runs a bound kernel and yields the buffer which that wrote.
type instruction struct {
	id     uint32 // Gorgonia merges nodes whose hashes and inputs agree
	arity  int
	result *buffer
	run    func() // nil if another instruction has written the result
	// For a forward op: which inputs have gradients, and the nodes that compute them.
	learned []bool
	derive  func(output, gradient *gorgonia.Node) gorgonia.Nodes
}

func (i *instruction) Arity() int { return i.arity }

func (i *instruction) Type() hm.Type {
	return hm.NewFnType(slices.Repeat([]hm.Type{bufferType}, i.arity+1)...)
}

func (i *instruction) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return i.result.Shape(), nil
}

func (i *instruction) Do(...gorgonia.Value) (gorgonia.Value, error) {
	if i.run != nil {
		i.run()
	}
	return i.result, nil
}

func (i *instruction) DiffWRT(int) []bool { return i.learned }

func (i *instruction) SymDiff(_ gorgonia.Nodes, output, gradient *gorgonia.Node) (gorgonia.Nodes, error) {
	return i.derive(output, gradient), nil
}

func (*instruction) ReturnsPtr() bool        { return false }
func (*instruction) CallsExtern() bool       { return false }
func (*instruction) OverwritesInput() int    { return -1 }
func (i *instruction) WriteHash(h hash.Hash) { _, _ = fmt.Fprint(h, i.String()) }
func (i *instruction) Hashcode() uint32      { return i.id }
func (i *instruction) String() string        { return fmt.Sprint("op", i.id) }

// resultOf is the buffer that a node yields.
func resultOf(n *gorgonia.Node) *buffer {
	if i, ok := n.Op().(*instruction); ok {
		return i.result
	}
	return n.Value().(*buffer)
}
