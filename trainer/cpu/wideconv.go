package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// image is an interleaved tensor whose rows may have gaps between them.
type image struct {
	ops.Shape
	data  []float32 // from the first pixel
	pitch int       // pixels from one row to the next
}

func whole(t ops.Tensor) image { return image{t.Shape, t.Data, t.W} }

func (m image) row(y int) []float32 { return m.data[y*m.pitch*m.C:][:m.W*m.C] }

// paddedSize is the memory for an image with a border of one pixel.
func paddedSize(s ops.Shape) int { return (s.H + 2) * (s.W + 2) * s.C }

// interior is the image inside the border.
func interior(s ops.Shape, padded []float32) image { return image{s, padded[(s.W+3)*s.C:], s.W + 2} }

// pad clears the border and has fill write each row inside it.
func pad(s ops.Shape, padded []float32, fill func(row []float32, y int)) work {
	return work{s.H + 2, func(y int, _ *arena) {
		row := padded[y*(s.W+2)*s.C:][:(s.W+2)*s.C]
		if y == 0 || y == s.H+1 {
			clear(row)
			return
		}
		clear(row[:s.C])
		fill(row[s.C:][:s.W*s.C], y-1)
		clear(row[(s.W+1)*s.C:])
	}}
}

// tiledConv convolves padded images. It takes a band of tiles at a time through three sections, so that
// the points stay in the cache: into the points, a product at each point, and back to pixels.
type tiledConv struct {
	*Device
	across, bandRows, bands int // in tiles
	in, out, filter         points
	enter, leave            []*kernels.Tiles // one row of tiles of each source, and of each result
	sources                 []ops.Shape
	results                 []image
	plain, biased           kernels.Multiply
}

func (d *Device) newTiledConv(sources []ops.Shape, results []image, leaky bool) *tiledConv {
	const bandTiles = 64
	h, w := sources[0].H, sources[0].W
	c := &tiledConv{Device: d, across: w / tile, sources: sources, results: results}
	c.bandRows = max(1, min(h/tile, bandTiles/c.across))
	for h/tile%c.bandRows != 0 {
		c.bandRows--
	}
	c.bands = h / tile / c.bandRows
	c.in.rows, c.out.rows = c.bandRows*c.across, c.bandRows*c.across
	for _, source := range sources {
		c.in.channels += source.C
	}
	for _, result := range results {
		c.out.channels += result.C
	}
	for _, source := range sources {
		c.enter = append(c.enter, tiles(kernels.Input, c.in, interleaved(w+2, source.C), 1, c.across, source.C))
	}
	for _, result := range results {
		t := tiles(kernels.Output, c.out, interleaved(result.pitch, result.C), 1, c.across, result.C)
		t.Leaky = leaky
		c.leave = append(c.leave, t)
	}
	c.filter = points{c.in.channels, c.out.channels}
	c.plain = d.pointProduct(c.in.rows, c.in.channels, c.out.channels, kernels.FromZero)
	c.biased = d.pointProduct(c.in.rows, c.in.channels, c.out.channels, kernels.FromColumnBias)
	return c
}

// entering takes a band of the padded sources to the points.
func (c *tiledConv) entering(in []float32, padded [][]float32, band int) work {
	return work{c.bandRows, func(row int, _ *arena) {
		at, y := row*c.across*c.in.channels, tile*(band*c.bandRows+row)
		for i, source := range c.sources {
			c.set.Tiles(c.enter[i], in[at:], padded[i][y*(source.W+2)*source.C:])
			at += source.C
		}
	}}
}

func (c *tiledConv) multiply(point int, out, in, filter, bias []float32) {
	product := c.plain
	if bias != nil && point == kernels.BiasPoint {
		product = c.biased
	}
	product(out[point*c.out.step():], in[point*c.in.step():], filter[point*c.filter.step():], bias)
}

// leaving takes a band from the points to the results.
func (c *tiledConv) leaving(out []float32, band int) work {
	return work{c.bandRows, func(row int, _ *arena) {
		at, y := row*c.across*c.out.channels, tile*(band*c.bandRows+row)
		for i, result := range c.results {
			c.set.Tiles(c.leave[i], result.data[y*result.pitch*result.C:], out[at:])
			at += result.C
		}
	}}
}

func (c *tiledConv) convolve(padded [][]float32, filter, bias []float32) {
	in, out := c.shared.take(c.in.size()), c.shared.take(c.out.size())
	c.run(c.entering(in, padded, 0))
	for band := range c.bands {
		c.run(work{kernels.Points, func(point int, _ *arena) { c.multiply(point, out, in, filter, bias) }})
		if band+1 < c.bands {
			c.run(c.leaving(out, band), c.entering(in, padded, band+1))
		}
	}
	c.run(c.leaving(out, c.bands-1))
}

// wideConv is ops.Conv on interleaved images. out and outGrad stand for those of the call.
func (d *Device) wideConv(c ops.Call, out, outGrad image) ops.Kernel {
	filter, bias, images := c.In[0], c.In[1], c.In[2:]
	shapes := make([]ops.Shape, len(images))
	for i, m := range images {
		shapes[i] = m.Shape
	}
	conv := d.newTiledConv(shapes, []image{out}, true)
	toPoints := d.filterTiles(kernels.Filter, conv.filter, false)
	kernel := ops.Kernel{Forward: func() {
		atPoints, padded := d.shared.take(conv.filter.size()), make([][]float32, len(images))
		prepare := []work{toPoints(atPoints, filter.Data)}
		for i, m := range images {
			padded[i] = d.shared.take(paddedSize(m.Shape))
			prepare = append(prepare, pad(m.Shape, padded[i], func(row []float32, y int) { copy(row, whole(m).row(y)) }))
		}
		d.run(prepare...)
		conv.convolve(padded, atPoints, bias.Data)
	}}
	if outGrad.data != nil {
		kernel.Backward = d.wideConvBackward(c, out, outGrad)
	}
	return kernel
}

// wideConvBackward gets the images' gradients as a convolution of the output's with the turned filter.
// That convolution is linear in the filter, so its own points also give the filter's gradient.
func (d *Device) wideConvBackward(c ops.Call, out, outGrad image) func() {
	filter, images := c.In[0], c.In[2:]
	var results []image
	for _, gradient := range c.InGrad[2:] {
		results = append(results, whole(gradient))
	}
	conv := d.newTiledConv([]ops.Shape{out.Shape}, results, false)
	var spread []*kernels.Tiles
	for _, m := range images {
		spread = append(spread, tiles(kernels.OutputTransposed, conv.out, interleaved(m.W, m.C), 1, conv.across, m.C))
	}
	gradient := points{filter.H, filter.W}
	outer := kernels.Product{Rows: filter.H, Columns: filter.W, ARow: 1, CRow: filter.W, Terms: kernels.Steps(conv.in.rows, filter.H, filter.W)}
	begin := d.set.Product(outer)
	outer.Start = kernels.FromC
	accumulate := d.set.Product(outer)
	toPoints, toTaps := d.filterTiles(kernels.Filter, conv.filter, true), d.filterTiles(kernels.FilterTransposed, gradient, true)
	sumChannels := d.channelSums(paddedSize(out.Shape)/out.C, out.C)

	return func() {
		dz, transposed := d.shared.take(paddedSize(out.Shape)), d.shared.take(filter.Size())
		turned, dFilter := d.shared.take(conv.filter.size()), d.shared.take(gradient.size())
		in, x, dx := d.shared.take(conv.in.size()), d.shared.take(conv.out.size()), d.shared.take(conv.out.size())
		d.run(d.transposeFilter(transposed, filter),
			pad(out.Shape, dz, func(row []float32, y int) { d.set.LeakyGradient(row, outGrad.row(y), out.row(y)) }))
		beside := []work{sumChannels(c.InGrad[1].Data, dz), toPoints(turned, transposed)}
		for band := range conv.bands {
			d.run(append(beside, conv.entering(in, [][]float32{dz}, band), work{conv.bandRows, func(row int, _ *arena) {
				at, y := row*conv.across*filter.H, tile*(band*conv.bandRows+row)
				for i, m := range images {
					d.set.Tiles(spread[i], x[at:], m.Data[y*m.W*m.C:])
					at += m.C
				}
			}})...)
			d.run(work{kernels.Points, func(point int, _ *arena) {
				conv.multiply(point, dx, in, turned, nil)
				product := accumulate
				if band == 0 {
					product = begin
				}
				product(dFilter[point*gradient.step():], x[point*conv.out.step():], in[point*conv.in.step():], nil)
			}})
			beside = []work{conv.leaving(dx, band)}
		}
		d.run(append(beside, toTaps(c.InGrad[0].Data, dFilter))...)
	}
}
