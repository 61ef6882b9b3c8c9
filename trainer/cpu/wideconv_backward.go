package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// inputSlice is some channels of one of a convolution's images.
type inputSlice struct {
	x, dx      image
	channel    int    // the first, in the image
	row, count int    // the first, among the filter's inputs, and how many there are
	gradient   points // of a piece of those rows
	spread     *kernels.Tiles
	toTaps     *kernels.Tiles
	begin, add kernels.Multiply // to the filter's gradient
}

// wideConvBackward gets the images' gradients as a convolution of the output's with the filter turned
// half round. That convolution is linear in the filter, so its own points also give the filter's gradient.
func (d *Device) wideConvBackward(c ops.Call, out, outGrad image) func() {
	filter, images := c.In[0], wholes(c.In[2:])
	unit := images[0].C // of channels; a slice that gets a gradient must be whole
	for i, m := range images {
		for c.InGrad[2+i].Exists() && (m.C%unit != 0 || images[0].C%unit != 0) {
			unit -= panel
		}
	}
	w := d.newWindows(out.Shape, filter.Shape, filter.H, unit)
	dz, sliced := w.points(out.C), w.points(w.depth)
	turned := points{tile, w.piece(out.C, w.depth), w.depth}
	enter, leave := w.tiles(kernels.Input, dz, out.C, out.C, 1), w.tiles(kernels.Output, sliced, w.depth, w.depth, 0)
	toPoints := filterTiles(kernels.Filter, turned, turned.rows, tapGrid(ops.Filter(turned.rows, w.depth)), w.depth, 0)
	product, onward := w.pointProduct(dz, turned, kernels.FromZero), w.pointProduct(dz, turned, kernels.FromC)
	var ownPixels kernels.Offsets
	for i := range w.height * w.width {
		ownPixels.Add(0, ((i/w.width+1)*(w.width+2)+i%w.width+1)*out.C)
	}
	sumChannels := d.set.Product(kernels.Product{Rows: 1, Columns: out.C, Terms: ownPixels, Start: kernels.FromC})

	var slices []inputSlice
	row, taps := 0, tapGrid(filter.Shape)
	for i, m := range images {
		for channel := 0; channel < m.C; channel += w.depth {
			count := min(w.depth, m.C-channel)
			gradient := points{tile, w.piece(count, out.C), out.C}
			outer := func(start kernels.Start) kernels.Multiply {
				return d.set.Product(kernels.Product{Rows: gradient.rows, Columns: out.C, ARow: 1, CRow: out.C, Terms: kernels.Steps(dz.rows, w.depth, out.C), Start: start})
			}
			slices = append(slices, inputSlice{
				x: m, dx: whole(c.InGrad[2+i]), channel: channel, row: row + channel, count: count, gradient: gradient,
				spread: w.tiles(kernels.OutputTransposed, sliced, ops.Aligned(count), m.depth(), 0),
				toTaps: filterTiles(kernels.FilterTransposed, gradient, gradient.rows, kernels.Grid{Row: -taps.Row, Column: -taps.Column}, out.C, 8*taps.Column),
				begin:  outer(kernels.FromZero), add: outer(kernels.FromC),
			})
		}
		row += m.C
	}
	dFilter, dBias := c.InGrad[0].Data, c.InGrad[1].Data

	return func() {
		filters, biases := d.newParts(dFilter, w.runs), d.newParts(dBias, w.runs)
		d.run(work{w.runs * len(slices), func(task int, scratch *arena) {
			run, s := task/len(slices), slices[task%len(slices)]
			depth := max(out.C, s.x.depth(), w.depth)
			weights, dWeights := scratch.take(turned.size()), scratch.take(s.gradient.size())
			g, x := scratch.take(dz.size()), scratch.take(sliced.size())
			pixels, buffer, second := scratch.take(w.size(depth, 1)), w.buffer(depth, scratch), w.buffer(depth, scratch)
			transposed, held := scratch.take(9*turned.rows*w.depth), -1 // the first output of those in weights
			if s.row == 0 {
				biases.zeroed(run)
			}
			outer, left := s.begin, w.length(run)
			w.each(run, func(at window) {
				w.load(pixels, at, out.C, 1, func(row []float32, y, from, to int) {
					d.set.LeakyGradient(row, d.read(outGrad, y, from, to, buffer), d.read(out, y, from, to, second))
				})
				if s.row == 0 {
					sumChannels(biases.part(run), one, pixels, nil)
				}
				d.set.Tiles(enter, g, pixels)
				w.loadImage(pixels, s.x, at, 0, buffer)
				d.set.Tiles(s.spread, x, pixels[s.channel:])
				left--
				for row := 0; row < s.count; row += s.gradient.rows {
					for point := range dz.count() {
						outer(s.gradient.at(dWeights, point), sliced.at(x, point)[row:], dz.at(g, point), nil)
					}
					if left == 0 {
						d.set.Tiles(s.toTaps, filters.part(run)[(s.row+row)*out.C:], dWeights)
					}
				}
				if outer = s.add; s.dx.data == nil {
					return
				}
				multiply := product // x has served, and takes its gradient
				for o := 0; o < out.C; o += turned.rows {
					if o != held {
						for tap := range 9 {
							d.set.Transpose(transposed[(8-tap)*turned.rows*w.depth:], filter.Data[filter.Index(tap, s.row, o):], s.count, turned.rows, w.depth, out.C)
						}
						d.set.Tiles(toPoints, weights, transposed)
						held = o
					}
					for point := range dz.count() {
						multiply(sliced.at(x, point), dz.at(g, point)[o:], turned.at(weights, point), nil)
					}
					multiply = onward
				}
				d.set.Tiles(leave, pixels, x)
				w.store(s.dx, at, s.channel, pixels)
			})
		}})
		d.run(filters.sum(), biases.sum())
	}
}
