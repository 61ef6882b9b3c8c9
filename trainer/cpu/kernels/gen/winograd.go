package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// Winograd's F(4, 3) at the points 0, 1, -1, 2, -2 and ∞. Each matrix has a row for each point.
var (
	inputMatrix = [][]float32{
		{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1},
	}
	filterMatrix = [][]float32{
		{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6}, {1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1},
	}
	outputMatrix = [][]float32{{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}}
)

// winograd writes the tile transforms, in the order of kernels.TileMap.
func winograd() {
	tileTransform(0, inputMatrix, true)
	tileTransform(1, filterMatrix, true)
	tileTransform(2, outputMatrix, true)
	tileTransform(3, filterMatrix, false)
	tileTransform(4, outputMatrix, false)
}

// tileTransform applies a matrix (toPoints) or its transpose to the columns and then the rows of tiles of panels.
func tileTransform(index int, matrix [][]float32, toPoints bool) {
	function(fmt.Sprintf("tile[%d]", index),
		"(dst, src *float32, units *int32, count, dstRow, dstColumn, srcRow, srcColumn int, slope float32)")
	ins, outs, apply := len(matrix[0]), 6, evaluate
	if !toPoints {
		ins, outs, apply = outs, ins, interpolate
	}
	half := address(AllocLocal(36*vectorBytes + panelBytes).Offset(panelBytes - 1))
	ANDQ(I32(-panelBytes), half)
	between := func(i, j int) Mem { return at(half).Offset((6*i + j) * vectorBytes) }

	unit, down, across := argument("units"), newStride("srcRow", ins), newStride("dstColumn", outs)
	c, slope := combiner{}, broadcast(slot("slope"))
	c.prepare(matrix)
	repeat(slot("count"), func() {
		eachVector(func(offset int) {
			src := offsetBy(slot("src"), at(unit).Offset(4))
			for j := range ins {
				apply(c, matrix,
					func(i int) VecVirtual { return load(down.from(src, i).Offset(offset)) },
					func(i int, v VecVirtual) { VMOVAPS(v, between(i, j)) })
				ADDQ(slot("srcColumn"), src)
			}
			dst := offsetBy(slot("dst"), at(unit))
			for i := range outs {
				apply(c, matrix,
					func(j int) VecVirtual { return load(between(i, j)) },
					func(j int, v VecVirtual) {
						if !toPoints {
							leak(v, slope)
						}
						VMOVUPS(v, across.from(dst, j).Offset(offset))
					})
				ADDQ(slot("dstRow"), dst)
			}
		})
		ADDQ(U8(8), unit)
	})
	finish()
}

// evaluate multiplies by the matrix. Opposite points share their even part and their odd part.
func evaluate(c combiner, matrix [][]float32, input func(int) VecVirtual, output func(int, VecVirtual)) {
	x := make([]VecVirtual, len(matrix[0]))
	for i := range x {
		x[i] = input(i)
	}
	output(0, c.combine(matrix[0], x))
	for _, point := range []int{1, 3} {
		var parts [2]VecVirtual
		for parity := range parts {
			weights := make([]float32, len(x))
			for i := parity; i < len(x); i += 2 {
				weights[i] = matrix[point][i]
			}
			parts[parity] = c.combine(weights, x)
		}
		sum, difference := sumAndDifference(parts[0], parts[1])
		output(point, sum)
		output(point+1, difference)
	}
	output(5, c.combine(matrix[5], x))
}

// interpolate multiplies by the transpose. Even outputs need the sums of opposite points, and odd ones their differences.
func interpolate(c combiner, matrix [][]float32, input func(int) VecVirtual, output func(int, VecVirtual)) {
	var near, far [2]VecVirtual
	near[0], near[1] = sumAndDifference(input(1), input(2))
	far[0], far[1] = sumAndDifference(input(3), input(4))
	zero, infinity := input(0), input(5)
	for i := range matrix[0] {
		weights := []float32{matrix[0][i], matrix[1][i], matrix[3][i], matrix[5][i]}
		output(i, c.combine(weights, []VecVirtual{zero, near[i%2], far[i%2], infinity}))
	}
}

func sumAndDifference(a, b VecVirtual) (sum, difference VecVirtual) {
	sum, difference = vector(), vector()
	VADDPS(b, a, sum)
	VSUBPS(b, a, difference)
	return sum, difference
}

// combiner holds the magnitudes of a matrix's entries in registers.
type combiner map[float32]VecVirtual

func (c combiner) prepare(matrix [][]float32) {
	for _, row := range matrix {
		for _, w := range row {
			if size := max(w, -w); size != 0 && size != 1 && c[size] == nil {
				c[size] = constant(size)
			}
		}
	}
}

// combine is the weighted sum of x. It starts from a term of weight 1 if there is one, which needs no arithmetic.
func (c combiner) combine(weights []float32, x []VecVirtual) VecVirtual {
	first := -1
	for i, w := range weights {
		if w == 1 || w > 0 && first < 0 {
			first = i
		}
	}
	sum := vector()
	switch {
	case first < 0:
		VXORPS(sum, sum, sum)
	case weights[first] == 1:
		VMOVAPS(x[first], sum)
	default:
		VMULPS(c[weights[first]], x[first], sum)
	}
	for i, w := range weights {
		switch {
		case i == first || w == 0:
		case w == 1:
			VADDPS(x[i], sum, sum)
		case w == -1:
			VSUBPS(x[i], sum, sum)
		case w > 0:
			VFMADD231PS(c[w], x[i], sum)
		default:
			VFNMADD231PS(c[-w], x[i], sum)
		}
	}
	return sum
}
