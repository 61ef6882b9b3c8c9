package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// wideTConv is ops.TConv between interleaved images: for each tap, a row of pixels times that tap's matrix.
func (d *Device) wideTConv(op ops.TConv, c ops.Call) ops.Kernel {
	filter, bias, x, out := c.In[0], c.In[1].Data, whole(c.In[2]), whole(c.Out)
	ins, outs, stride := filter.H, filter.W, op.Stride
	// reached is where in the output a tap takes the first pixel of row y.
	reached := func(y, tap int) int { return ((stride*y+tap/3)*out.W + tap%3) * outs }

	spread := d.set.Product(kernels.Product{
		Rows: x.W, Columns: outs, ARow: ins, CRow: stride * outs, Terms: kernels.Steps(ins, 1, outs), Start: kernels.FromC,
	})
	// The inputs' gradient is cut by channels, so that no core reads a filter that another has just transposed.
	depth, runs := d.shareOf(ins, ins), ceilDiv(x.H, 16)
	var taps kernels.Offsets
	for k := range 9 * outs {
		taps.Add(reached(0, k/outs)+k%outs, k*depth)
	}
	collect := d.set.Product(kernels.Product{Rows: x.W, Columns: depth, ARow: stride * outs, CRow: ins, Terms: taps})
	outer := d.set.Product(kernels.Product{
		Rows: ins, Columns: outs, ARow: 1, CRow: outs, Terms: kernels.Steps(x.W, ins, stride*outs), Start: kernels.FromC,
	})
	sumChannels := d.channelSums(out.H*out.W, outs)

	return ops.Kernel{
		Forward: func() {
			d.run(work{out.H, func(outY int, _ *arena) {
				row := out.row(outY)
				for done := copy(row, bias); done < len(row); {
					done += copy(row[done:], row[:done])
				}
				for tap := range 9 {
					if from := outY - tap/3; from >= 0 && from%stride == 0 && from/stride < x.H {
						spread(row[tap%3*outs:], x.row(from/stride), filter.Data[tap*ins*outs:], nil)
					}
				}
				d.set.Leaky(row, row)
			}})
		},
		Backward: func() {
			dz := d.shared.take(out.Size())
			d.run(d.leakyGradient(dz, c))
			d.run(
				sumChannels(c.InGrad[1].Data, dz),
				work{9, func(tap int, _ *arena) {
					gradient := c.InGrad[0].Channel(tap).Data
					clear(gradient)
					for y := range x.H {
						outer(gradient, x.row(y), dz[reached(y, tap):], nil)
					}
				}},
				work{runs * ins / depth, func(task int, scratch *arena) {
					run, channel, transposed := task/(ins/depth), task%(ins/depth)*depth, scratch.take(9*outs*depth)
					for tap := range 9 {
						d.set.Transpose(transposed[tap*outs*depth:], filter.Data[filter.Index(tap, channel, 0):], depth, outs, depth, outs)
					}
					for y := x.H * run / runs; y < x.H*(run+1)/runs; y++ {
						collect(whole(c.InGrad[2]).row(y)[channel:], dz[reached(y, 0):], transposed, nil)
					}
				}},
			)
		},
	}
}

// leakyGradient takes a call's gradient back through the LeakyReLU that ends it.
func (d *Device) leakyGradient(dz []float32, c ops.Call) work {
	return spans(len(dz), func(from, to int, _ *arena) {
		d.set.LeakyGradient(dz[from:to], c.OutGrad.Data[from:], c.Out.Data[from:])
	})
}
