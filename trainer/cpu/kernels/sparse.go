package kernels

import "ablate/trainer/ops"

// Pool finds the largest value of each channel in 8×8 cells of an interleaved image.
type Pool struct {
	Src   Grid
	Pitch int     // a winner at (y, x) of its cell is noted as y·Pitch + x
	Units Offsets // for each panel of each cell: its place in values and winners, and in the source
}

// Pool runs p. Of equal values, the first wins.
func (s *Set) Pool(p *Pool, values []float32, winners []int32, src []float32) {
	if s.pool != nil {
		s.pool(need(values, p.Units.last[0]+Panel), need(winners, p.Units.last[0]+Panel), need(src, p.Units.last[1]+p.Src.reach(ops.Pool)),
			&p.Units.bytes[0], p.Units.count(), 4*p.Src.Row, 4*p.Src.Column, int32(p.Pitch))
		return
	}
	for u := range p.Units.count() {
		to, from := p.Units.pair(u)
		best, where := values[to:][:Panel], winners[to:][:Panel]
		for place := range ops.Pool * ops.Pool {
			y, x := place/ops.Pool, place%ops.Pool
			for i, v := range src[from+y*p.Src.Row+x*p.Src.Column:][:Panel] {
				if place == 0 || v > best[i] {
					best[i], where[i] = v, int32(y*p.Pitch+x)
				}
			}
		}
	}
}

// Sparse is the backward pass of a convolution that a Pool follows, for one panel of its input channels.
// Only the winners have gradients, so only their 3×3 neighbourhoods are visited. The filter is
// [Outputs, 9, Panel], and the image is the convolution's padded input, in rows of Pitch pixels.
type Sparse struct {
	Outputs      int
	Pitch, Pixel int     // Pixel is the step from one pixel's panel to the next
	Cells        Offsets // for each cell: its place in gradients and winners, and in the image
}

// Gather adds the gradient of the filter to filter.
func (s *Set) Gather(p *Sparse, filter, image, gradients []float32, winners []int32) {
	p.run(s.gather, filter, image, gradients, winners, func(tap, pixel []float32, g float32) { addScaled((*[Panel]float32)(tap), g, pixel) })
}

// Scatter adds the gradient of the image to image.
func (s *Set) Scatter(p *Sparse, filter, image, gradients []float32, winners []int32) {
	p.run(s.scatter, filter, image, gradients, winners, func(tap, pixel []float32, g float32) { addScaled((*[Panel]float32)(pixel), g, tap) })
}

func (p *Sparse) run(
	kernel func(filter, image, gradients *float32, winners, cells *int32, count, outputs, row, pixel int),
	filter, image, gradients []float32, winners []int32, plain func(tap, pixel []float32, gradient float32),
) {
	grid, outputs := Grid{Row: p.Pitch * p.Pixel, Column: p.Pixel}, p.Cells.last[0]+p.Outputs
	if kernel != nil {
		kernel(need(filter, p.Outputs*9*Panel), need(image, p.Cells.last[1]+grid.reach(ops.Pool+2)), need(gradients, outputs), need(winners, outputs),
			&p.Cells.bytes[0], p.Cells.count(), p.Outputs, 4*grid.Row, 4*grid.Column)
		return
	}
	for o := range p.Outputs {
		for c := range p.Cells.count() {
			cell, corner := p.Cells.pair(c)
			corner += int(winners[cell+o]) * p.Pixel
			for tap := range 9 {
				plain(filter[(9*o+tap)*Panel:], image[corner+tap/3*grid.Row+tap%3*grid.Column:], gradients[cell+o])
			}
		}
	}
}
