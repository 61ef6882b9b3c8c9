package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"

	"ablate/trainer/cpu/kernels/toomcook"
)

func winograd() {
	for i, m := range toomcook.Maps {
		function(fmt.Sprintf("tile[%d]", i), "(dst, src *float32, units *int32, count, dstRow, dstColumn, srcRow, srcColumn int, slope float32)")
		mapTiles(m[0], m[1])
		finish()
	}
}

// mapTiles applies one side to the columns of tiles of panels, and then the other to their rows.
func mapTiles(down, across toomcook.Side) {
	srcRows, rows := down.Size()
	columns, dstColumns := across.Size()
	half := alignedLocal(rows * columns * vectorBytes)
	unit, srcStride, dstStride := argument("units"), newStride("srcRow", 4), newStride("dstColumn", 4)

	repeat(slot("count"), func() {
		eachVector(func(offset int) {
			src, column, c := offsetBy(slot("src"), at(unit).Offset(4)), copyOf(half), newCombiner(down.Matrix)
			repeat(copyOf(U32(columns)), func() {
				applySide(down, c, walk(src, srcStride, srcRows, offset), func(i int, v VecVirtual) {
					VMOVAPS(v, at(column).Offset(i*columns*vectorBytes))
				})
				ADDQ(slot("srcColumn"), src)
				ADDQ(U8(vectorBytes), column)
			})
			dst, row, c := offsetBy(slot("dst"), at(unit)), copyOf(half), newCombiner(across.Matrix)
			var slope VecVirtual
			if rows == 4 { // the only map that ends a layer
				slope = broadcast(slot("slope"))
			}
			repeat(copyOf(U32(rows)), func() {
				place := walk(dst, dstStride, dstColumns, offset)
				applySide(across, c, func(j int) Mem { return at(row).Offset(j * vectorBytes) }, func(j int, v VecVirtual) {
					if slope != nil {
						leak(v, slope)
					}
					VMOVUPS(v, place(j))
				})
				ADDQ(slot("dstRow"), dst)
				ADDQ(U32(columns*vectorBytes), row)
			})
		})
		ADDQ(U8(8), unit)
	})
}

func applySide(s toomcook.Side, c combiner, input func(int) Mem, output func(int, VecVirtual)) {
	if s.ToPoints {
		evaluate(c, s.Matrix, input, output)
	} else {
		interpolate(c, s.Matrix, input, output)
	}
}

// walk addresses n places along a stride, from a base for every fifth.
func walk(first Register, s stride, n, offset int) func(i int) Mem {
	bases := []Register{first}
	for 5*len(bases) < n {
		next := address(s.from(bases[len(bases)-1], 4))
		ADDQ(s.one, next)
		bases = append(bases, next)
	}
	return func(i int) Mem { return s.from(bases[i/5], i%5).Offset(offset) }
}

// evaluate multiplies by the matrix. Opposite points share their even part and their odd part.
func evaluate(c combiner, matrix [][]float64, input func(int) Mem, output func(int, VecVirtual)) {
	x := make([]VecVirtual, len(matrix[0]))
	for i := range x {
		x[i] = load(input(i))
	}
	last := len(matrix) - 1
	output(0, c.combine(matrix[0], x))
	for point := 1; point < last; point += 2 {
		// Without its last weight as a factor, the odd part has the even part's weights, and one product fewer.
		weights, factor := [2][]float64{make([]float64, len(x)), make([]float64, len(x))}, 0.0
		for i := len(x) - 1; i >= 0; i-- {
			if weights[i%2][i] = matrix[point][i]; i%2 == 1 && weights[1][i] != 0 {
				if factor == 0 {
					factor = weights[1][i]
				}
				weights[1][i] /= factor
			}
		}
		parts := []VecVirtual{c.combine(weights[0], x), c.combine(weights[1], x)}
		output(point, c.combine([]float64{1, factor}, parts))
		output(point+1, c.combine([]float64{1, -factor}, parts))
	}
	output(last, c.combine(matrix[last], x))
}

// interpolate multiplies by the transpose. Even outputs need the sums of opposite points, and odd ones their differences.
func interpolate(c combiner, matrix [][]float64, input func(int) Mem, output func(int, VecVirtual)) {
	last := len(matrix) - 1
	zero, infinity := load(input(0)), load(input(last))
	terms := [2][]VecVirtual{{zero, infinity}, {zero, infinity}}
	for point := 1; point < last; point += 2 {
		pair := []VecVirtual{load(input(point)), load(input(point + 1))}
		terms[0], terms[1] = append(terms[0], c.combine([]float64{1, 1}, pair)), append(terms[1], c.combine([]float64{1, -1}, pair))
	}
	for i := range matrix[0] {
		weights := []float64{matrix[0][i], matrix[last][i]}
		for point := 1; point < last; point += 2 {
			weights = append(weights, matrix[point][i])
		}
		output(i, c.combine(weights, terms[i%2]))
	}
}

// combiner writes weighted sums. It holds as many of the matrix's entries in registers as the inputs leave room for.
type combiner map[float32]VecVirtual

func newCombiner(matrix [][]float64) combiner {
	c := combiner{}
	for _, row := range matrix {
		for i := len(row) - 1; i >= 0; i-- {
			size := float32(math.Abs(row[i]))
			if size != 0 && size != 1 && c[size] == nil && len(c) < registers()-len(matrix)-5 {
				c[size] = constant(size)
			}
		}
	}
	return c
}

func (c combiner) weight(w float64) VecVirtual {
	if held := c[float32(w)]; held != nil {
		return held
	}
	return constant(float32(w))
}

// combine is the weighted sum of x. It starts from a term of weight 1 if there is one, which needs no arithmetic.
func (c combiner) combine(weights []float64, x []VecVirtual) VecVirtual {
	first := -1
	for i, w := range weights {
		if w == 1 || w != 0 && first < 0 {
			first = i
		}
	}
	sum := x[first]
	if weights[first] != 1 {
		sum = times(c.weight(weights[first]), sum)
	}
	for i, w := range weights {
		if i == first || w == 0 {
			continue
		}
		if math.Abs(w) == 1 {
			result := vector()
			map[bool]func(...Op){true: VADDPS, false: VSUBPS}[w > 0](x[i], sum, result)
			sum = result
			continue
		}
		if sum == x[first] {
			sum = load(sum)
		}
		map[bool]func(...Op){true: VFMADD231PS, false: VFNMADD231PS}[w > 0](c.weight(math.Abs(w)), x[i], sum)
	}
	return sum
}
