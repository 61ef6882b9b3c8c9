package main

import (
	"fmt"
	"math"
	"strings"
)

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

// side is a matrix, which leads to the points, or its transpose, which leads back.
type side struct {
	matrix   [][]float64
	toPoints bool
}

// tileMaps are in the order of kernels.TileMap. Each has one side for a tile's columns, and one for its rows.
// The tall tile's points gave the least rounding error in a search, and have so few bits that the input's matrices are exact.
var tileMaps = func() [][2]side {
	square, high, across := newScheme(1, 2), newScheme(0.4375, 0.75, 1.25, 2.25), newScheme(0.625, 1.5)
	both := func(s side) [2]side { return [2]side{s, s} }
	return [][2]side{
		both(side{square.input, true}), both(side{square.filter, true}), both(side{square.output, false}),
		both(side{square.output, true}), both(side{square.filter, false}),
		{{high.input, true}, {across.input, true}},
		{{high.filter, true}, {across.filter, true}},
		{{high.output, false}, {across.output, false}},
	}
}()

func (s side) size() (ins, outs int) {
	if s.toPoints {
		return len(s.matrix[0]), len(s.matrix)
	}
	return len(s.matrix), len(s.matrix[0])
}

// matricesInGo declares the maps for the plain kernels.
func matricesInGo() string {
	var source strings.Builder
	source.WriteString("// tileMatrices has each TileMap down a tile, and across it.\nvar tileMatrices = [...][2][][]float32{\n")
	for _, m := range tileMaps {
		fmt.Fprintf(&source, "{{\n%s}, {\n%s}},\n", m[0].rowsInGo(), m[1].rowsInGo())
	}
	return source.String() + "}\n"
}

func (s side) rowsInGo() (source string) {
	ins, outs := s.size()
	for out := range outs {
		row := make([]float32, ins)
		for in := range row {
			if s.toPoints {
				row[in] = float32(s.matrix[out][in] + 0) // never -0
			} else {
				row[in] = float32(s.matrix[in][out] + 0)
			}
		}
		source += strings.TrimPrefix(fmt.Sprintf("%#v,\n", row), "[]float32")
	}
	return source
}
