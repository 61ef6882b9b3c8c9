package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// inputSlice is some channels of one of a convolution's images.
type inputSlice struct {
	x, dx      image
	channel    int // the first, in the image
	row, count int // the first, among the filter's inputs, and how many there are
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
	w := d.newWindows(out.Shape, filter.Shape, unit)
	dz, sliced := w.points(out.C), w.points(w.depth)
	turned, gradient := points{tile, out.C, w.depth}, points{tile, w.depth, out.C}
	enter, leave := w.tiles(kernels.Input, dz, out.C, out.C, 1), w.tiles(kernels.Output, sliced, w.depth, w.depth, 0)
	toPoints := filterTiles(kernels.Filter, turned, out.C, tapGrid(ops.Filter(out.C, w.depth)), w.depth, 0)
	product := w.pointProduct(dz, turned, kernels.FromZero)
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
			outer := func(start kernels.Start) kernels.Multiply {
				return d.set.Product(kernels.Product{Rows: count, Columns: out.C, ARow: 1, CRow: out.C, Terms: kernels.Steps(dz.rows, w.depth, out.C), Start: start})
			}
			slices = append(slices, inputSlice{
				x: m, dx: whole(c.InGrad[2+i]), channel: channel, row: row + channel, count: count,
				spread: w.tiles(kernels.OutputTransposed, sliced, ops.Aligned(count), m.depth(), 0),
				toTaps: filterTiles(kernels.FilterTransposed, gradient, count, kernels.Grid{Row: -taps.Row, Column: -taps.Column}, out.C, 8*taps.Column),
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
			weights, dWeights := scratch.take(turned.size()), scratch.take(gradient.size())
			g, x := scratch.take(dz.size()), scratch.take(sliced.size())
			pixels, buffer, second := scratch.take(w.size(depth, 1)), w.buffer(depth, scratch), w.buffer(depth, scratch)
			if s.dx.data != nil {
				transposed := scratch.take(9 * out.C * w.depth)
				for tap := range 9 {
					d.set.Transpose(transposed[(8-tap)*out.C*w.depth:], filter.Data[filter.Index(tap, s.row, 0):], s.count, out.C, w.depth, out.C)
				}
				d.set.Tiles(toPoints, weights, transposed)
			}
			if s.row == 0 {
				biases.zeroed(run)
			}
			outer := s.begin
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
				for point := range dz.count() {
					outer(gradient.at(dWeights, point), sliced.at(x, point), dz.at(g, point), nil)
					if s.dx.data != nil { // x has served, and takes its gradient
						product(sliced.at(x, point), dz.at(g, point), turned.at(weights, point), nil)
					}
				}
				outer = s.add
				if s.dx.data != nil {
					d.set.Tiles(leave, pixels, x)
					w.store(s.dx, at, s.channel, pixels)
				}
			})
			d.set.Tiles(s.toTaps, filters.part(run)[s.row*out.C:], dWeights)
		}})
		d.run(filters.sum(), biases.sum())
	}
}
