package cpu

import "ablate/trainer/ops"

// sum reads its weights each time it runs.
func (d *Device) sum(weights []float32, c ops.Call) ops.Kernel {
	return ops.Kernel{
		Forward: d.pass(c.Out.Size(), func(from, to int, _ *arena) {
			out := c.Out.Data[from:to]
			total, weight := c.In[0].Data[from:], weights[0]
			if len(weights) == 1 {
				d.set.Scale(out, weight, total)
			}
			for n := 1; n < len(weights); n++ {
				d.set.Combine(out, weight, total, weights[n], c.In[n].Data[from:])
				total, weight = out, 1
			}
		}),
		Backward: d.pass(c.Out.Size(), func(from, to int, _ *arena) {
			for n, weight := range weights {
				if c.InGrad[n].Exists() {
					d.set.Scale(c.InGrad[n].Data[from:to], weight, c.OutGrad.Data[from:])
				}
			}
		}),
	}
}

func (d *Device) blend(c ops.Call) ops.Kernel {
	weights := make([]float32, 2)
	sum := d.sum(weights, c)
	return ops.Kernel{Backward: sum.Backward, Forward: func() {
		weights[0], weights[1] = 1-c.In[2].Data[0], c.In[2].Data[0]
		sum.Forward()
	}}
}

// mean is a pass that divides the sum of parts, one for each span of the first input, by that input's size.
func (d *Device) mean(c ops.Call, part func(from, to int, scratch *arena) float32) func() {
	n := c.In[0].Size()
	parts := make([]float32, ceilDiv(n, spanSize))
	return func() {
		d.run(spans(n, func(from, to int, scratch *arena) { parts[from/spanSize] = part(from, to, scratch) }))
		total := 0.0
		for _, p := range parts {
			total += float64(p)
		}
		c.Out.Data[0] = float32(total / float64(n))
	}
}

func (d *Device) meanSquare(c ops.Call) ops.Kernel {
	x := c.In[0].Data
	return ops.Kernel{
		Forward: d.mean(c, func(from, to int, _ *arena) float32 { return d.set.Dot(x[from:to], x[from:]) }),
		Backward: func() {
			scale := 2 * c.OutGrad.Data[0] / float32(len(x))
			d.run(spans(len(x), func(from, to int, _ *arena) { d.set.Scale(c.InGrad[0].Data[from:to], scale, x[from:]) }))
		},
	}
}

func (d *Device) meanError(c ops.Call) ops.Kernel {
	x, target := c.In[0].Data, c.In[1].Data
	return ops.Kernel{
		Forward: d.mean(c, func(from, to int, scratch *arena) float32 {
			difference, sign := scratch.take(to-from), scratch.take(to-from)
			d.set.Combine(difference, 1, x[from:], -1, target[from:])
			d.set.Sign(sign, x[from:], target[from:], 1)
			return d.set.Dot(difference, sign)
		}),
		Backward: func() {
			size := c.OutGrad.Data[0] / float32(len(x))
			d.run(spans(len(x), func(from, to int, _ *arena) { d.set.Sign(c.InGrad[0].Data[from:to], x[from:], target[from:], size) }))
		},
	}
}

func (d *Device) adam(c ops.Call) ops.Kernel {
	gradient, mean, square, schedule := c.In[0].Data, c.In[1].Data, c.In[2].Data, c.In[3].Data
	return ops.Kernel{Forward: d.pass(len(gradient), func(from, to int, _ *arena) {
		d.set.Adam(c.Out.Data[from:to], gradient[from:], mean[from:], square[from:], schedule[0], schedule[1])
	})}
}
