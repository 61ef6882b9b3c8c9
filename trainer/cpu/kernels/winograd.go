package kernels

import "ablate/trainer/ops"

// TileMap is one of the linear maps of Winograd's F(4×4, 3×3), which turns a convolution into a
// product at each of 6×6 points: Output(Input(x) · Filter(w)).
type TileMap int

// The maps. The gradient of a filter goes through the transposes of Output and Filter.
const (
	Input            TileMap = iota // 6×6 pixels to the points
	Filter                          // 3×3 taps to the points
	OutputTransposed                // 4×4 pixels to the points
	FilterTransposed                // the points to 3×3 taps
	Output                          // the points to 4×4 pixels
)

// Points is the number of products in a tile. BiasPoint is the one whose value Output adds to every pixel.
const Points, BiasPoint = 36, 7

// tileMatrices has each map along one side of a tile, for the points 0, 1, -1, 2, -2 and ∞.
var tileMatrices = [...][][]float32{
	Input:            {{4, 0, -5, 0, 1, 0}, {0, -4, -4, 1, 1, 0}, {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0}, {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}},
	Filter:           {{1. / 4, 0, 0}, {-1. / 6, -1. / 6, -1. / 6}, {-1. / 6, 1. / 6, -1. / 6}, {1. / 24, 1. / 12, 1. / 6}, {1. / 24, -1. / 12, 1. / 6}, {0, 0, 1}},
	OutputTransposed: {{1, 0, 0, 0}, {1, 1, 1, 1}, {1, -1, 1, -1}, {1, 2, 4, 8}, {1, -2, 4, -8}, {0, 0, 0, 1}},
	FilterTransposed: {{1. / 4, -1. / 6, -1. / 6, 1. / 24, 1. / 24, 0}, {0, -1. / 6, 1. / 6, 1. / 12, -1. / 12, 0}, {0, -1. / 6, -1. / 6, 1. / 6, 1. / 6, 1}},
	Output:           {{1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}},
}

// Grid is the steps between the panels of a tile. They may be negative.
type Grid struct{ Row, Column int }

// reach is how far a tile of this side extends past its first panel's start.
func (g Grid) reach(side int) int { return (side-1)*(max(g.Row, 0)+max(g.Column, 0)) + Panel }

// Tiles applies a map to tiles of panels. Each pair in Units is a tile's place in the destination and the source.
type Tiles struct {
	Map      TileMap
	Dst, Src Grid
	Units    Offsets
	Leaky    bool // only for Output
}

// Tiles runs t.
func (s *Set) Tiles(t *Tiles, dst, src []float32) {
	matrix, slope := tileMatrices[t.Map], float32(1)
	if t.Leaky {
		slope = ops.Slope
	}
	if kernel := s.tile[t.Map]; kernel != nil {
		kernel(need(dst, t.Units.last[0]+t.Dst.reach(len(matrix))), need(src, t.Units.last[1]+t.Src.reach(len(matrix[0]))),
			&t.Units.bytes[0], t.Units.count(), 4*t.Dst.Row, 4*t.Dst.Column, 4*t.Src.Row, 4*t.Src.Column, slope)
		return
	}
	for u := range t.Units.count() {
		to, from := t.Units.pair(u)
		for i, rowWeights := range matrix {
			var half [6][Panel]float32
			for y, w := range rowWeights {
				for x := range rowWeights {
					addScaled(&half[x], w, src[from+y*t.Src.Row+x*t.Src.Column:])
				}
			}
			for j, columnWeights := range matrix {
				var sum [Panel]float32
				for x, w := range columnWeights {
					addScaled(&sum, w, half[x][:])
				}
				out := dst[to+i*t.Dst.Row+j*t.Dst.Column:][:Panel]
				if copy(out, sum[:]); t.Leaky {
					plainLeaky(out, out)
				}
			}
		}
	}
}

func addScaled(sum *[Panel]float32, scale float32, x []float32) {
	if scale == 0 {
		return
	}
	for i, v := range (*[Panel]float32)(x) {
		sum[i] += scale * v
	}
}
