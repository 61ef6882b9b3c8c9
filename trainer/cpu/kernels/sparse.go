package kernels

import (
	"slices"

	"ablate/trainer/ops"
)

// Pool finds the largest value of each channel in 8×8 cells of an interleaved image.
type Pool struct {
	Src   Grid
	Input Grid    // that of Sparse: a winner is noted as its distance in bytes from its cell's corner there
	Units Offsets // for each panel of each cell: its place in values and winners, and in the source
}

// Pool runs p. Of equal values, the first wins.
func (s *Set) Pool(p *Pool, values []float32, winners []int32, src []float32) {
	if s.pool != nil {
		s.pool(need(values, p.Units.last[0]+Panel), need(winners, p.Units.last[0]+Panel), need(src, p.Units.last[1]+p.Src.reach(ops.Pool, ops.Pool)),
			&p.Units.bytes[0], p.Units.count(), 4*p.Src.Row, 4*p.Src.Column, int32(4*p.Input.Row), int32(4*p.Input.Column))
		return
	}
	for u := range p.Units.count() {
		to, from := p.Units.pair(u)
		best, where := values[to:][:Panel], winners[to:][:Panel]
		for place := range ops.Pool * ops.Pool {
			y, x := place/ops.Pool, place%ops.Pool
			for i, v := range src[from+y*p.Src.Row+x*p.Src.Column:][:Panel] {
				if place == 0 || v > best[i] {
					best[i], where[i] = v, int32(4*(y*p.Input.Row+x*p.Input.Column))
				}
			}
		}
	}
}

// Sparse is the backward pass of a convolution that a Pool follows, for one panel of its input channels.
// Only the winners have gradients, so only their 3×3 neighbourhoods are visited.
type Sparse struct {
	Outputs int
	Input   Grid    // of the convolution's padded input
	Cells   Offsets // for each cell: its place in gradients and winners, and in the input
}

// Winner is a gradient, and the place in bytes of the 3×3 pixels that it came from.
type Winner struct {
	place    int32
	gradient float32
}

// List gives the winners of some cells in the order that Sparse reads them. It reuses list.
func (p *Sparse) List(list []Winner, gradients []float32, winners []int32) []Winner {
	cells := p.Cells.count()
	list = slices.Grow(list[:0], p.Outputs*cells+1)[:p.Outputs*cells+1] // the assembly looks one ahead
	for c := range cells {
		cell, corner := p.Cells.pair(c)
		places, values, at, start := winners[cell:][:p.Outputs], gradients[cell:][:p.Outputs], c, int32(4*corner)
		for o, place := range places {
			list[at] = Winner{start + place, values[o]}
			at += cells
		}
	}
	return list
}

// Sparse adds to the gradients of the filter, which is [Outputs, 9, Panel], and of the input.
func (s *Set) Sparse(p *Sparse, filter, dFilter, input, dInput []float32, list []Winner) {
	cells := p.Cells.count()
	if s.sparse != nil {
		taps, pixels := p.Outputs*9*Panel, p.Cells.last[1]+p.Input.reach(ops.Pool+2, ops.Pool+2)
		s.sparse(need(filter, taps), need(dFilter, taps), need(input, pixels), need(dInput, pixels),
			&need(list, p.Outputs*cells+1).place, cells, p.Outputs, 4*p.Input.Row, 4*p.Input.Column)
		return
	}
	for i, winner := range list[:p.Outputs*cells] {
		for tap := range 9 {
			weights, pixel := (i/cells*9+tap)*Panel, int(winner.place/4)+tap/3*p.Input.Row+tap%3*p.Input.Column
			addScaled((*[Panel]float32)(dFilter[weights:]), winner.gradient, input[pixel:])
			addScaled((*[Panel]float32)(dInput[pixel:]), winner.gradient, filter[weights:])
		}
	}
}
