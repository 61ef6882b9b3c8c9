package reference

import (
	"math"

	"ablate/trainer/ops"
)

func sum(op ops.Sum, c ops.Call) ops.Kernel {
	return ops.Kernel{
		Forward: func() {
			set(c.Out, func(i int) (total float64) {
				for n, weight := range op.Weights {
					total += float64(weight) * float64(c.In[n].Data[i])
				}
				return total
			})
		},
		Backward: func() {
			for n, weight := range op.Weights {
				set(c.InGrad[n], func(i int) float64 { return float64(weight * c.OutGrad.Data[i]) })
			}
		},
	}
}

func meanSquare(c ops.Call) ops.Kernel {
	x, n := c.In[0].Data, float64(c.In[0].Size())
	return ops.Kernel{
		Forward: func() { c.Out.Data[0] = float32(dot(x, x) / n) },
		Backward: func() {
			set(c.InGrad[0], func(i int) float64 { return 2 / n * float64(x[i]) * float64(c.OutGrad.Data[0]) })
		},
	}
}

func meanError(c ops.Call) ops.Kernel {
	x, target, n := c.In[0].Data, c.In[1].Data, float64(c.In[0].Size())
	return ops.Kernel{
		Forward: func() {
			total := 0.0
			for i := range x {
				total += math.Abs(float64(x[i] - target[i]))
			}
			c.Out.Data[0] = float32(total / n)
		},
		Backward: func() {
			set(c.InGrad[0], func(i int) float64 {
				if x[i] == target[i] {
					return 0
				}
				return math.Copysign(1/n, float64(x[i]-target[i])) * float64(c.OutGrad.Data[0])
			})
		},
	}
}

func adam(c ops.Call) ops.Kernel {
	gradient, mean, square, schedule := c.In[0].Data, c.In[1], c.In[2], c.In[3].Data
	return ops.Kernel{Forward: func() {
		set(mean, func(i int) float64 { return ops.Beta1*float64(mean.Data[i]) + (1-ops.Beta1)*float64(gradient[i]) })
		set(square, func(i int) float64 {
			g := float64(gradient[i])
			return ops.Beta2*float64(square.Data[i]) + (1-ops.Beta2)*g*g
		})
		set(c.Out, func(i int) float64 {
			spread := math.Sqrt(float64(square.Data[i]))*float64(schedule[1]) + ops.Epsilon
			return float64(c.Out.Data[i]) - float64(schedule[0])*float64(mean.Data[i])/spread
		})
	}}
}
