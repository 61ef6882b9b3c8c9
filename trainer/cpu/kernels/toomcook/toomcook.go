// Package toomcook derives the matrices of Winograd's convolution, for the plain kernels and for the assembly's generator.
package toomcook

import "math"

// scheme is Winograd's F(n, 3) along one side of a tile. Each matrix has a row for each of the n + 2
// points: 0, then pairs ±p, then ∞.
type scheme struct{ input, filter, output [][]float64 }

// newScheme builds the matrices by Toom and Cook's method from the positive points.
func newScheme(positive ...float64) (s scheme) {
	points := []float64{0}
	for _, p := range positive {
		points = append(points, p, -p)
	}
	side := len(points) + 1
	for i, p := range points {
		others, scale := withRoots(side, points, i), 0.0
		for k, power := range powers(p, side, 1) {
			scale += others[k] * power
		}
		s.input, s.filter, s.output = append(s.input, others), append(s.filter, powers(p, 3, 1/scale)), append(s.output, powers(p, side-2, 1))
	}
	highest := func(n int) []float64 { return append(make([]float64, n-1), 1) }
	return scheme{append(s.input, withRoots(side, points, -1)), append(s.filter, highest(3)), append(s.output, highest(side-2))}
}

// withRoots is n coefficients, lowest first, of the product of x − root over all roots but one.
func withRoots(n int, roots []float64, without int) []float64 {
	c := append([]float64{1}, make([]float64, n-1)...)
	for i, root := range roots {
		for k, lower := 0, 0.0; k < n && i != without; k++ {
			c[k], lower = lower-root*c[k], c[k]
		}
	}
	return c
}

func powers(x float64, n int, scale float64) []float64 {
	row := make([]float64, n)
	for k := range row {
		row[k] = scale * math.Pow(x, float64(k))
	}
	return row
}

// Side is the map along one side of a tile: Matrix, which leads to the points, or its transpose, which leads back.
type Side struct {
	Matrix   [][]float64
	ToPoints bool
}

// The tall tile's points gave the least rounding error in a search, and have so few bits that the input's matrices are exact.
var square, high, across = newScheme(1, 2), newScheme(0.4375, 0.75, 1.25, 2.25), newScheme(0.625, 1.5)

// Maps are in the order of kernels.TileMap. Each has one side for a tile's columns, and one for its rows.
var Maps = [...][2]Side{
	{{square.input, true}, {square.input, true}},
	{{square.filter, true}, {square.filter, true}},
	{{square.output, false}, {square.output, false}},
	{{square.output, true}, {square.output, true}},
	{{square.filter, false}, {square.filter, false}},
	{{high.input, true}, {across.input, true}},
	{{high.filter, true}, {across.filter, true}},
	{{high.output, false}, {across.output, false}},
}

// Size is how many values the map takes, and how many it gives.
func (s Side) Size() (ins, outs int) {
	if s.ToPoints {
		return len(s.Matrix[0]), len(s.Matrix)
	}
	return len(s.Matrix), len(s.Matrix[0])
}

// Weights has a row for each output, with the weight of each input.
func (s Side) Weights() [][]float32 {
	ins, outs := s.Size()
	rows := make([][]float32, outs)
	for out := range rows {
		for in := range ins {
			if s.ToPoints {
				rows[out] = append(rows[out], float32(s.Matrix[out][in]))
			} else {
				rows[out] = append(rows[out], float32(s.Matrix[in][out]))
			}
		}
	}
	return rows
}
