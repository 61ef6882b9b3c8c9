// Package kernels holds the inner loops of the CPU device: each in plain Go, and in generated assembly
// where the processor allows. All of them check their bounds before the assembly runs.
package kernels

import (
	"fmt"
	"math"
)

//go:generate ./generate.sh

// Panel is the number of float32s in a cache line. Kernels work on whole panels.
const Panel = 16

// Set is the kernels for one instruction set. Where a function is nil, the plain Go runs.
type Set struct {
	Name string

	product [6][4]func(c, a, b, bias *float32, terms *int32, count, aRow, cRow, bPanel, cPanel, rowBlocks, panelBlocks, start int, slope float32)
	dots    [4]func(c, a, b *float32, columns *int32, triples, n, aRow, cRow int)
	dot     func(x, y *float32, n int) float32
	tile    [len(tileMatrices)]func(dst, src *float32, units *int32, count, dstRow, dstColumn, srcRow, srcColumn int, slope float32)

	plane         func(y, x, filter, bias *float32, side, pitch, panel, tap int, slope float32)
	planeBackward func(dy, y, x, dFilter, dBias *float32, side, pitch, panel, tap int, slope float32)

	pool   func(values *float32, winners *int32, src *float32, units *int32, count, row, pixel int, rowStep, pixelStep int32)
	sparse func(filter, dFilter, image, dImage *float32, list *int32, cells, outputs, row, pixel int)

	combine       func(dst, x, y *float32, n int, a, b float32)
	leaky         func(dst, x *float32, n int, slope float32)
	leakyGradient func(dst, gradient, y *float32, n int, slope float32)
	sign          func(dst, x, y *float32, n int, up, down float32)
	modulus       func(dst, re, im *float32, n int)
	along         func(dstRe, dstIm, length, re, im *float32, n int, atZero float32)
	project       func(dst, xRe, xIm, re, im *float32, n int)
	adam          func(weights, gradient, mean, square *float32, n int, gain1, gain2, epsilon, rate, unbias float32)
	sumRows       func(dst, x, y *float32, list *int32, count int)
	affinities    func(dst, x, y *float64, fours, width int)

	transpose  func(dst, src *float32, rowSquares, columnSquares, dstRow, srcRow int)
	zip, unzip func(both, even, odd *float32, n int)

	swapMode func(mode *uint32)
	pause    func(spins *int)
}

// Available lists the sets that this processor runs, fastest first. The last is "go".
func Available() []*Set { return append(assembled(), &Set{Name: "go"}) }

// Named finds an available set. The empty name is the fastest.
func Named(name string) (*Set, error) {
	var names []string
	for _, set := range Available() {
		if name == "" || name == set.Name {
			return set, nil
		}
		names = append(names, set.Name)
	}
	return nil, fmt.Errorf("this processor has the kernels %v, not %q", names, name)
}

// Offsets is a list of pairs of places, which tells a kernel where to work.
type Offsets struct {
	bytes []int32 // first, second, first, ...
	last  [2]int  // the largest of each
}

// Add appends a pair, counted in float32s.
func (o *Offsets) Add(first, second int) {
	if min(first, second) < 0 || max(first, second) > math.MaxInt32/4 {
		panic(fmt.Sprintf("offsets %d and %d are out of range", first, second))
	}
	o.bytes = append(o.bytes, int32(4*first), int32(4*second))
	o.last = [2]int{max(o.last[0], first), max(o.last[1], second)}
}

// Steps is the n pairs (i·first, i·second).
func Steps(n, first, second int) (o Offsets) {
	for i := range n {
		o.Add(i*first, i*second)
	}
	return o
}

func (o *Offsets) count() int { return len(o.bytes) / 2 }

func (o *Offsets) pair(i int) (first, second int) {
	return int(o.bytes[2*i] / 4), int(o.bytes[2*i+1] / 4)
}

// need is the start of x, which must hold n values.
func need[T any](x []T, n int) *T {
	_ = x[n-1]
	return &x[0]
}
