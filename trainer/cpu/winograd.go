package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// A 3×3 convolution of many channels runs as Winograd's F(4×4, 3×3): each 4×4 tile of pixels becomes
// 36 points, and each point one matrix product over channels. That is a quarter of the multiplications.
const tile = 4

// points is the layout of values at the 36 points: [point, rows, channels].
type points struct{ rows, channels int }

// step leads from one point to the next. The extra panel keeps the 36 off the same cache sets.
func (p points) step() int { return p.rows*p.channels + panel }

func (p points) size() int { return kernels.Points * p.step() }

func (p points) grid() kernels.Grid { return kernels.Grid{Row: 6 * p.step(), Column: p.step()} }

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
	t := &kernels.Tiles{Map: m, Dst: p.grid(), Src: image.Grid}
	add := t.Units.Add
	if m == kernels.Output {
		t.Dst, t.Src = t.Src, t.Dst
		add = func(point, pixel int) { t.Units.Add(pixel, point) }
	}
	for i := range down * across {
		for c := range channels / panel {
			add(i*p.channels+c*panel, i/across*tile*image.Row+i%across*tile*image.Column+c*image.panel)
		}
	}
	return t
}

// filterTiles moves a filter [9, rows, channels] to the points, or its gradient back, in tasks of a panel's worth of rows.
// turned gives the filter half a turn, as the backward pass needs it.
func (d *Device) filterTiles(m kernels.TileMap, p points, turned bool) func(dst, src []float32) work {
	tap, first := p.rows*p.channels, 0
	taps := kernels.Grid{Row: 3 * tap, Column: tap}
	if turned {
		taps, first = kernels.Grid{Row: -3 * tap, Column: -tap}, 8*tap
	}
	t := &kernels.Tiles{Map: m, Dst: p.grid(), Src: taps}
	if m == kernels.FilterTransposed {
		t.Dst, t.Src = t.Src, t.Dst
	}
	for i := 0; i < panel*p.channels; i += panel {
		if m == kernels.FilterTransposed {
			t.Units.Add(first+i, i)
		} else {
			t.Units.Add(i, first+i)
		}
	}
	return func(dst, src []float32) work {
		return work{p.rows / panel, func(task int, _ *arena) {
			d.set.Tiles(t, dst[task*panel*p.channels:], src[task*panel*p.channels:])
		}}
	}
}

// pointProduct multiplies [rows, in] by a filter's [in, out] at one point.
func (d *Device) pointProduct(rows, in, out int, start kernels.Start) kernels.Multiply {
	return d.set.Product(kernels.Product{Rows: rows, Columns: out, ARow: in, CRow: out, Terms: kernels.Steps(in, 1, out), Start: start})
}

// transposeFilter writes a filter [9, in, out] as [9, out, in].
func (d *Device) transposeFilter(dst []float32, filter ops.Tensor) work {
	return work{9, func(tap int, _ *arena) {
		at := tap * filter.H * filter.W
		d.set.Transpose(dst[at:], filter.Data[at:], filter.H, filter.W, filter.H, filter.W)
	}}
}

// channelSums adds up each channel over that many interleaved pixels.
func (d *Device) channelSums(pixels, channels int) func(dst, src []float32) work {
	sum := d.set.Product(kernels.Product{Rows: 1, Columns: channels, Terms: kernels.Steps(pixels, 0, channels)})
	return func(dst, src []float32) work { return once(func() { sum(dst, one, src, nil) }) }
}

var one = []float32{1}
