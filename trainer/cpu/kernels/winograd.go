package kernels

import (
	"ablate/trainer/cpu/kernels/toomcook"
	"ablate/trainer/ops"
)

// TileMap is one of the linear maps of Winograd's F(m×n, 3×3), which turns a convolution into a
// product at each of (m+2)×(n+2) points: Output(Input(x) · Filter(w)).
type TileMap int

// The maps for tiles of 4×4, and for tall ones of 8×4. The gradient of a filter goes through the transposes.
const (
	Input TileMap = iota
	Filter
	Output
	OutputTransposed
	FilterTransposed
	TallInput
	TallFilter
	TallOutput
)

// BiasPoint is the point whose value Output adds to every pixel.
const BiasPoint = 7

// ToPoints is false for a map that starts from the points.
func (m TileMap) ToPoints() bool { return toomcook.Maps[m][0].ToPoints }

// tileMatrices has each TileMap's weights down a tile, and across it.
var tileMatrices = func() (all [len(toomcook.Maps)][2][][]float32) {
	for m, sides := range toomcook.Maps {
		all[m] = [2][][]float32{sides[0].Weights(), sides[1].Weights()}
	}
	return all
}()

// Grid is the steps between the panels of a tile. They may be negative.
type Grid struct{ Row, Column int }

// reach is how far a tile extends past its first panel's start.
func (g Grid) reach(rows, columns int) int {
	return (rows-1)*max(g.Row, 0) + (columns-1)*max(g.Column, 0) + Panel
}

// Tiles applies a map to tiles of panels. Each pair in Units is a tile's place in the destination and the source.
type Tiles struct {
	Map      TileMap
	Dst, Src Grid
	Units    Offsets
	Leaky    bool // only for Output
}

// Tiles runs t.
func (s *Set) Tiles(t *Tiles, dst, src []float32) {
	down, across, slope := tileMatrices[t.Map][0], tileMatrices[t.Map][1], float32(1)
	if t.Leaky {
		slope = ops.Slope
	}
	if kernel := s.tile[t.Map]; kernel != nil {
		kernel(need(dst, t.Units.last[0]+t.Dst.reach(len(down), len(across))),
			need(src, t.Units.last[1]+t.Src.reach(len(down[0]), len(across[0]))),
			&t.Units.bytes[0], t.Units.count(), 4*t.Dst.Row, 4*t.Dst.Column, 4*t.Src.Row, 4*t.Src.Column, slope)
		return
	}
	for u := range t.Units.count() {
		to, from := t.Units.pair(u)
		for i, rowWeights := range down {
			var half [6][Panel]float32
			for y, w := range rowWeights {
				for x := range across[0] {
					addScaled(&half[x], w, src[from+y*t.Src.Row+x*t.Src.Column:])
				}
			}
			for j, columnWeights := range across {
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
