package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// wideDown is ops.Down on many channels. The first convolution is then too costly to repeat, so its output is kept.
func (d *Device) wideDown(c ops.Call) ops.Kernel {
	x, p := c.In[0], d.newPooled(c)
	full := ops.Shape{C: p.channels, H: x.H, W: x.W, Interleaved: true}
	a1 := d.heap.take(paddedSize(full))
	var d1 []float32
	var firstGrad image
	if c.OutGrad.Exists() {
		d1 = d.heap.take(paddedSize(full))
		firstGrad = interior(full, d1)
	}
	first := d.wideConv(firstOf(c), interior(full, a1), firstGrad)
	w, input := d.newWindows(full, c.In[3].Shape, full.C, full.C), interleaved(x.W+2, full.C).Grid
	pool, sparse := p.pooling(w.height, w.width, w.depth, input), p.sparse(1, w.width/ops.Pool, input)
	second := w.convolve(c.In[3], nil, []image{interior(full, a1)}, func(at window, channel int, pixels []float32) {
		cell := p.cell(at.top/ops.Pool, at.left/ops.Pool) + channel
		d.set.Pool(pool, c.Out.Data[cell:], p.winners[cell:], pixels)
	})

	return ops.Kernel{
		Forward: func() {
			first.Forward()
			second()
			p.activate()
		},
		Backward: func() {
			d.run(spans(len(d1), func(from, to int, _ *arena) { clear(d1[from:to]) }))
			dz, filter := p.beginBackward()
			d.run(p.sumChannels(c.InGrad[4].Data, dz), work{p.channels / panel, func(i int, scratch *arena) {
				gradient := scratch.zeros(p.filterPanel())
				var winners []kernels.Winner
				for cell := 0; cell < c.Out.H*c.Out.W; cell += w.width / ops.Pool {
					y, x := cell/c.Out.W, cell%c.Out.W
					cells, pixels := p.cell(y, x), ops.Pool*(y*input.Row+x*input.Column)+i*panel
					winners = sparse.List(winners, dz[cells:], p.winners[cells:])
					d.set.Sparse(sparse, filter[i*p.filterPanel():], gradient, a1[pixels:], d1[pixels:], winners)
				}
				p.storeGradient(i, gradient)
			}})
			first.Backward()
		},
	}
}

// firstOf is the inputs of a Down's first convolution, in the order of ops.Conv.
func firstOf(c ops.Call) ops.Call {
	return ops.Call{In: []ops.Tensor{c.In[1], c.In[2], c.In[0]}, InGrad: []ops.Tensor{c.InGrad[1], c.InGrad[2], c.InGrad[0]}}
}
