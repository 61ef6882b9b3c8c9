package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// wideDown is ops.Down on an interleaved image, which is small enough to keep the first convolution's output.
func (d *Device) wideDown(c ops.Call) ops.Kernel {
	x, p := c.In[0], d.newPooled(c)
	full := ops.Shape{C: p.channels, H: x.H, W: x.W, Interleaved: true}
	a1, z2 := d.heap.take(paddedSize(full)), d.Alloc(full)
	var d1 []float32
	var firstGrad image
	if c.OutGrad.Exists() {
		d1 = d.heap.take(paddedSize(full))
		firstGrad = interior(full, d1)
	}
	first := d.wideConv(firstOf(c), interior(full, a1), firstGrad)
	second := d.newTiledConv([]ops.Shape{full}, []image{whole(z2)}, false)
	toPoints := d.filterTiles(kernels.Filter, second.filter, false)
	pitch := x.W + 2
	pool, sparse := p.pooling(1, c.Out.W, x.W, pitch), p.sparse(1, c.Out.W, pitch, p.channels)

	return ops.Kernel{
		Forward: func() {
			first.Forward()
			d.shared.reset()
			filter := d.shared.take(second.filter.size())
			d.run(toPoints(filter, c.In[3].Data))
			second.convolve([][]float32{a1}, filter, c.In[4].Data)
			d.run(work{c.Out.H, func(y int, _ *arena) {
				d.set.Pool(pool, c.Out.Data[p.cell(y, 0):], p.winners[p.cell(y, 0):], z2.Data[z2.Index(0, ops.Pool*y, 0):])
			}})
			p.activate()
		},
		Backward: func() {
			d.run(spans(len(d1), func(from, to int, _ *arena) { clear(d1[from:to]) }))
			dz, filter := p.beginBackward()
			d.run(p.sumChannels(c.InGrad[4].Data, dz), work{p.channels / panel, func(i int, scratch *arena) {
				gradient := scratch.zeros(p.filterPanel())
				for y := range c.Out.H {
					cells, pixels := p.cell(y, 0), ops.Pool*y*pitch*p.channels+i*panel
					d.set.Gather(sparse, gradient, a1[pixels:], dz[cells:], p.winners[cells:])
					d.set.Scatter(sparse, filter[i*p.filterPanel():], d1[pixels:], dz[cells:], p.winners[cells:])
				}
				p.storeGradient(i, gradient)
			}})
			d.shared.reset()
			first.Backward()
		},
	}
}

// firstOf is the inputs of a Down's first convolution, in the order of ops.Conv.
func firstOf(c ops.Call) ops.Call {
	return ops.Call{In: []ops.Tensor{c.In[1], c.In[2], c.In[0]}, InGrad: []ops.Tensor{c.InGrad[1], c.InGrad[2], c.InGrad[0]}}
}
