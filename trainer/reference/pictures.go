package reference

import "ablate/trainer/ops"

func mix(c ops.Call) ops.Kernel {
	matrix, x := c.In[0], c.In[1]
	area := x.H * x.W
	return ops.Kernel{
		Forward: func() {
			set(c.Out, func(i int) (sum float64) {
				for in := range x.C {
					sum += float64(matrix.Data[i/area*x.C+in]) * float64(x.Data[in*area+i%area])
				}
				return sum
			})
		},
		Backward: func() {
			set(c.InGrad[0], func(i int) float64 { return dot(c.OutGrad.Channel(i/x.C).Data, x.Channel(i%x.C).Data) })
			set(c.InGrad[1], func(i int) (sum float64) {
				for out := range c.Out.C {
					sum += float64(matrix.Data[out*x.C+i/area]) * float64(c.OutGrad.Data[out*area+i%area])
				}
				return sum
			})
		},
	}
}

func join(c ops.Call) ops.Kernel {
	weight, bias, pictures := c.In[0].Data, c.In[1].Data, c.In[2:]
	return ops.Kernel{
		Forward: func() {
			set(c.Out, func(i int) float64 {
				return float64(weight[0]*pictures[0].Data[i] + weight[1]*pictures[1].Data[i] + bias[0])
			})
		},
		Backward: func() {
			g := c.OutGrad.Data
			set(c.InGrad[0], func(n int) float64 { return dot(g, pictures[n].Data) })
			set(c.InGrad[1], func(int) (sum float64) {
				for _, v := range g {
					sum += float64(v)
				}
				return sum
			})
			for n := range pictures {
				set(c.InGrad[2+n], func(i int) float64 { return float64(weight[n] * g[i]) })
			}
		},
	}
}

func rearrange(op ops.Rearrange, c ops.Call) ops.Kernel {
	var walk func(axes []ops.Axis, from, to int, visit func(from, to int))
	walk = func(axes []ops.Axis, from, to int, visit func(from, to int)) {
		if len(axes) == 0 {
			visit(from, to)
			return
		}
		for i := range axes[0].Size {
			walk(axes[1:], from+i*axes[0].From, to+i*axes[0].To, visit)
		}
	}
	return ops.Kernel{
		Forward: func() {
			walk(op.Axes[:], 0, 0, func(from, to int) { c.Out.Data[to] = c.In[0].Data[from] })
		},
		Backward: func() {
			clear(c.InGrad[0].Data)
			walk(op.Axes[:], 0, 0, func(from, to int) { c.InGrad[0].Data[from] = c.OutGrad.Data[to] })
		},
	}
}

func stretch(c ops.Call) ops.Kernel {
	x := c.In[0]
	return ops.Kernel{Forward: func() {
		set(c.Out, func(i int) float64 {
			top, bottom, down := ops.Between(i/c.Out.W, c.Out.H, x.H)
			left, right, across := ops.Between(i%c.Out.W, c.Out.W, x.W)
			row := func(y int) float32 { return (1-across)*x.Data[y*x.W+left] + across*x.Data[y*x.W+right] }
			return float64((1-down)*row(top) + down*row(bottom))
		})
	}}
}
