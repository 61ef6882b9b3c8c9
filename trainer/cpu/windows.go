package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// windows cuts a convolution of many channels into tasks that share nothing but their inputs, since
// moving the points from one core to another would cost as much as computing them. A task has a slice of
// the result's channels and a run of windows, and takes each window to the points and back by itself.
type windows struct {
	*Device
	image         ops.Shape
	height, width int // of a window
	runs          int
	depth         int // of a slice
}

type window struct{ top, left int }

// newWindows is for a filter of that shape, and results of that many channels together, each a multiple of unit.
func (d *Device) newWindows(image, filter ops.Shape, channels, unit int) windows {
	// The points of a window, on both sides of the product, take about a core's L2.
	area := max(32*256/(filter.H+filter.W), 16) * tile * tile
	w := windows{Device: d, image: image, width: divisor(image.W, ops.Pool, area/ops.Pool)}
	w.height = divisor(image.H, ops.Pool, min(area/w.width, image.H/2))
	// Each task transforms its slice of the filter, which costs about as much as 16 tiles. A small image
	// is therefore one window, and is shared out by channels alone.
	tiles := image.H * image.W / (tile * tile)
	w.runs, w.depth = min(w.count(), max(2, tiles/256), 32), divisor(unit, panel, 4*panel)
	if tiles <= 32 {
		w.height, w.runs, w.depth = image.H, 1, d.shareOf(channels, unit)
	}
	return w
}

// shareOf is how many channels a task takes, so that each thread gets some. It divides unit. No sum may cross such slices.
func (d *Device) shareOf(channels, unit int) int {
	return divisor(unit, panel, min(max(channels/len(d.team.members), 2*panel), 4*panel))
}

// divisor is the largest multiple of step that divides n and is within the limit, or else step.
func divisor(n, step, limit int) int {
	for d := limit / step * step; d > step; d -= step {
		if n%d == 0 {
			return d
		}
	}
	return step
}

func (w windows) count() int { return w.image.H / w.height * (w.image.W / w.width) }

// piece is how many of a filter's rows, of that many channels, go to the points at once. They take four times the room
// there. Several windows share one transform of all the rows; for a lone one, small pieces stay in the cache.
func (w windows) piece(rows, channels int) int {
	if w.count() > 1 || rows%panel != 0 {
		return rows
	}
	return divisor(rows, 8, 2048/channels)
}

// length is the number of windows in a run.
func (w windows) length(run int) int { return w.count()*(run+1)/w.runs - w.count()*run/w.runs }

func (w windows) each(run int, visit func(window)) {
	across := w.image.W / w.width
	for i := w.count() * run / w.runs; i < w.count()*(run+1)/w.runs; i++ {
		visit(window{i / across * w.height, i % across * w.width})
	}
}

// points is the layout of one window with that many channels.
func (w windows) points(channels int) points {
	return points{tile, w.height * w.width / (tile * tile), channels}
}

// tiles links some channels of p with a window of pixels that has that depth and margin.
func (w windows) tiles(m kernels.TileMap, p points, channels, depth, margin int) *kernels.Tiles {
	return tiles(m, p, interleaved(w.width+2*margin, depth), w.height/tile, w.width/tile, channels)
}

func (w windows) size(depth, margin int) int {
	return (w.height + 2*margin) * (w.width + 2*margin) * depth
}

// buffer is one for Device.read.
func (w windows) buffer(depth int, scratch *arena) []float32 {
	return scratch.take((w.width + 16) * depth)
}

// load has fill write a window's rows, with a margin, and clears what lies outside the image.
func (w windows) load(pixels []float32, at window, depth, margin int, fill func(row []float32, y, from, to int)) {
	pitch, left := w.width+2*margin, at.left-margin
	from, to := max(left, 0), min(left+pitch, w.image.W)
	for i := range w.height + 2*margin {
		row, y := pixels[i*pitch*depth:][:pitch*depth], at.top-margin+i
		if y < 0 || y >= w.image.H {
			clear(row)
			continue
		}
		clear(row[:(from-left)*depth])
		fill(row[(from-left)*depth:(to-left)*depth], y, from, to)
		clear(row[(to-left)*depth:])
	}
}

func (w windows) loadImage(pixels []float32, m image, at window, margin int, buffer []float32) {
	w.load(pixels, at, m.depth(), margin, func(row []float32, y, from, to int) { copy(row, w.read(m, y, from, to, buffer)) })
}

// store writes a window of one slice to an image.
func (w windows) store(m image, at window, channel int, pixels []float32) {
	for i := range w.height {
		w.write(m, at.top+i, at.left, channel, pixels[i*w.width*w.depth:][:w.width*w.depth], w.depth)
	}
}
