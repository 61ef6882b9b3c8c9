package reference

import (
	"math"
	"slices"

	"github.com/mjibson/go-dsp/dsputils"
	"github.com/mjibson/go-dsp/fft"

	"ablate/trainer/ops"
)

func convolve(op ops.Convolve, c ops.Call) ops.Kernel {
	filter := func(dst ops.Tensor, sound, response []float64, delay int) {
		size := dsputils.NextPowerOf2(len(sound) + len(response))
		pad := func(x []float64) []complex128 { return dsputils.ZeroPad(dsputils.ToComplex(x), size) }
		full := fft.Convolve(pad(sound), pad(response))
		set(dst, func(i int) float64 { return real(full[delay+i]) })
	}
	return ops.Kernel{
		Forward: func() { filter(c.Out, wide(c.In[0].Data), wide(c.In[1].Data), op.Delay) },
		Backward: func() {
			backwards := wide(c.In[1].Data)
			slices.Reverse(backwards)
			filter(c.InGrad[0], wide(c.OutGrad.Data), backwards, len(backwards)-1-op.Delay)
		},
	}
}

func matchEnergy(c ops.Call) ops.Kernel {
	sound, other := c.In[0].Data, c.In[1].Data
	var have, want, gain float64
	return ops.Kernel{
		Forward: func() {
			have, want = dot(sound, sound)+ops.EnergyFloor, dot(other, other)+ops.EnergyFloor
			gain = math.Sqrt(want / have)
			set(c.Out, func(i int) float64 { return gain * float64(sound[i]) })
		},
		Backward: func() {
			g := c.OutGrad.Data
			byGain := gain * dot(g, sound) // the gradient by log(gain)
			set(c.InGrad[0], func(i int) float64 { return gain*float64(g[i]) - byGain/have*float64(sound[i]) })
			set(c.InGrad[1], func(i int) float64 { return byGain / want * float64(other[i]) })
		},
	}
}

func blend(c ops.Call) ops.Kernel {
	weighed := func() ops.Kernel {
		share := c.In[2].Data[0]
		return sum(ops.Sum{Weights: []float32{1 - share, share}}, c)
	}
	return ops.Kernel{Forward: func() { weighed().Forward() }, Backward: func() { weighed().Backward() }}
}

func nearest(x, step float64) float64 { return step * math.RoundToEven(x/step) }

func wrap(op ops.Wrap, c ops.Call) ops.Kernel {
	return ops.Kernel{
		Forward: func() {
			set(c.Out, func(i int) float64 {
				x := float64(c.In[0].Data[i])
				return x - nearest(x, float64(op.Period))
			})
		},
		Backward: func() { copy(c.InGrad[0].Data, c.OutGrad.Data) },
	}
}

func round(op ops.Round, c ops.Call) ops.Kernel {
	x := c.In[0].Data
	return ops.Kernel{
		Forward: func() {
			set(c.Out, func(i int) float64 { return nearest(float64(min(max(x[i], -op.Limit), op.Limit)), float64(op.Step)) })
		},
		Backward: func() {
			set(c.InGrad[0], func(i int) float64 {
				if x[i] < -op.Limit || x[i] > op.Limit {
					return 0
				}
				return float64(c.OutGrad.Data[i])
			})
		},
	}
}
