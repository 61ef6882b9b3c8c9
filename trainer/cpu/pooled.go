package cpu

import (
	"slices"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// pooled is the second half of ops.Down: a convolution whose output only a max-pool reads. The forward
// pass keeps each cell's winners. All other gradients are exactly 0, so the backward pass does a 64th of the work.
type pooled struct {
	*Device
	call        ops.Call
	channels    int
	winners     []int32 // laid out as the output
	sumChannels func(dst, src []float32) work
}

func (d *Device) newPooled(c ops.Call) *pooled {
	return &pooled{d, c, c.Out.C, make([]int32, c.Out.Size()), d.channelSums(c.Out.H*c.Out.W, c.Out.C)}
}

// cell is the place of a cell in the output and the winners.
func (p *pooled) cell(y, x int) int { return p.call.Out.Index(0, y, x) }

// pooling describes a window of interleaved pixels with that depth. input is the layout of the convolution's padded input.
func (p *pooled) pooling(height, width, depth int, input kernels.Grid) *kernels.Pool {
	pool := &kernels.Pool{Src: interleaved(width, depth).Grid, Input: input}
	for y := range height / ops.Pool {
		for x := range width / ops.Pool {
			for c := 0; c < depth; c += panel {
				pool.Units.Add(p.cell(y, x)+c, ops.Pool*(y*width+x)*depth+c)
			}
		}
	}
	return pool
}

// sparse describes down × across cells of the convolution's padded input.
func (p *pooled) sparse(down, across int, input kernels.Grid) *kernels.Sparse {
	sparse := &kernels.Sparse{Outputs: p.channels, Input: input}
	for i := range down * across {
		y, x := i/across, i%across
		sparse.Cells.Add(p.cell(y, x), ops.Pool*(y*input.Row+x*input.Column))
	}
	return sparse
}

// activate ends the forward pass. The bias does not change who wins, so only the winners get it.
func (p *pooled) activate() {
	out := whole(p.call.Out)
	p.run(work{out.H, func(y int, _ *arena) {
		row := out.row(y)
		for pixel := range slices.Chunk(row, p.channels) {
			p.set.Add(pixel, p.call.In[4].Data)
		}
		p.set.Leaky(row, row)
	}})
}

// filterPanel is the size of one panel of input channels of a filter, as kernels.Sparse has it: [out, 9, panel].
func (p *pooled) filterPanel() int { return p.channels * 9 * panel }

// beginBackward returns the winners' gradients, and the filter in panels.
func (p *pooled) beginBackward() (dz, filter []float32) {
	dz, filter = p.shared.take(p.call.Out.Size()), p.shared.take(p.call.In[3].Size())
	p.run(p.leakyGradient(dz, p.call), work{p.channels / panel, func(c int, _ *arena) {
		for tap := range 9 {
			taps := p.call.In[3].Data[(tap*p.channels+c*panel)*p.channels:]
			p.set.Transpose(filter[c*p.filterPanel()+tap*panel:], taps, panel, p.channels, 9*panel, p.channels)
		}
	}})
	return dz, filter
}

// storeGradient writes one panel of the filter's gradient.
func (p *pooled) storeGradient(c int, gradient []float32) {
	for tap := range 9 {
		taps := p.call.InGrad[3].Data[(tap*p.channels+c*panel)*p.channels:]
		p.set.Transpose(taps, gradient[tap*panel:], p.channels, panel, p.channels, 9*panel)
	}
}
