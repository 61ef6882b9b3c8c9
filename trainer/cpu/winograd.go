package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// A 3×3 convolution of many channels runs as Winograd's F(4×4, 3×3): each tile of pixels becomes 6×6 points,
// and each point one matrix product over channels. That is a quarter of the multiplications. Tall tiles of 8×4
// save a sixth of the rest, but add to the work on the filter, which only a large image repays.
// Tiles of 8×8 would save more, and round five times worse.
const tile, tallTile = 4, 8

// points is the layout of values at the points of tiles of that height: [point, rows, channels].
type points struct{ height, rows, channels int }

func (p points) count() int { return (p.height + 2) * (tile + 2) }

// step leads from one point to the next. The extra panel keeps them off the same cache sets.
func (p points) step() int { return p.rows*p.channels + panel }

func (p points) size() int { return p.count() * p.step() }

func (p points) at(values []float32, point int) []float32 { return values[point*p.step():] }

func (p points) grid() kernels.Grid {
	return kernels.Grid{Row: (tile + 2) * p.step(), Column: p.step()}
}

// link starts a map between the points and another grid. add lists a tile by its places in the two.
func (p points) link(m kernels.TileMap, other kernels.Grid) (t *kernels.Tiles, add func(point, other int)) {
	if !m.ToPoints() {
		t = &kernels.Tiles{Map: m, Dst: other, Src: p.grid()}
		return t, func(point, other int) { t.Units.Add(other, point) }
	}
	t = &kernels.Tiles{Map: m, Dst: p.grid(), Src: other}
	return t, t.Units.Add
}

// pixels is the layout of an image whose channels come in panels.
type pixels struct {
	kernels.Grid
	panel int // from one panel of a pixel to the next
}

func interleaved(pitch, channels int) pixels {
	return pixels{kernels.Grid{Row: pitch * channels, Column: channels}, panel}
}

// tiles maps down × across tiles of an image with that many channels to consecutive rows of p, or back.
func tiles(m kernels.TileMap, p points, image pixels, down, across, channels int) *kernels.Tiles {
	t, add := p.link(m, image.Grid)
	for i := range down * across {
		for c := range channels / panel {
			add(i*p.channels+c*panel, i/across*p.height*image.Row+i%across*tile*image.Column+c*image.panel)
		}
	}
	return t
}

// tapGrid is the layout of one panel's 3×3 taps in a filter.
func tapGrid(filter ops.Shape) kernels.Grid {
	return kernels.Grid{Row: 3 * filter.H * filter.W, Column: filter.H * filter.W}
}

// filterTiles links that many rows of p with rows of taps, which are pitch apart and start at first.
func filterTiles(m kernels.TileMap, p points, rows int, taps kernels.Grid, pitch, first int) *kernels.Tiles {
	t, add := p.link(m, taps)
	for row := range rows {
		for c := 0; c < p.channels; c += panel {
			add(row*p.channels+c, first+row*pitch+c)
		}
	}
	return t
}

// pointProduct multiplies the tiles at one point by the filter there.
func (d *Device) pointProduct(tiles, filter points, start kernels.Start) kernels.Multiply {
	return d.set.Product(kernels.Product{
		Rows: tiles.rows, Columns: filter.channels, ARow: tiles.channels, CRow: filter.channels,
		Terms: kernels.Steps(filter.rows, 1, filter.channels), Start: start,
	})
}
