package cpu

import (
	"math"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// bins is part of a complex spectrum.
func bins(spectrum ops.Tensor, from, to int) kernels.Complex {
	return kernels.Complex{Re: spectrum.Data[from:to], Im: spectrum.Data[spectrum.H*spectrum.W:][from:to]}
}

func (d *Device) magnitude(c ops.Call) ops.Kernel {
	z := c.In[0]
	return ops.Kernel{
		Forward: d.pass(z.H*z.W, func(from, to int, _ *arena) { d.set.Modulus(c.Out.Data[from:to], bins(z, from, to)) }),
		Backward: d.pass(z.H*z.W, func(from, to int, _ *arena) {
			d.set.Along(bins(c.InGrad[0], from, to), c.OutGrad.Data[from:], bins(z, from, to), 0)
		}),
	}
}

func (d *Device) angles(c ops.Call) ops.Kernel {
	return ops.Kernel{
		Forward: d.pass(c.Out.Size(), func(from, to int, _ *arena) {
			z := bins(c.In[0], from, to)
			for i := range z.Re {
				c.Out.Data[from+i] = angle(z.Re[i], z.Im[i])
			}
		}),
		Backward: d.pass(c.Out.Size(), func(from, to int, _ *arena) {
			z, dz := bins(c.In[0], from, to), bins(c.InGrad[0], from, to)
			for i, g := range c.OutGrad.Data[from:to] {
				re, im, scale := float64(z.Re[i]), float64(z.Im[i]), 0.0
				if power := re*re + im*im; power > 0 {
					scale = float64(g) / power
				}
				dz.Re[i], dz.Im[i] = float32(-im*scale), float32(re*scale)
			}
		}),
	}
}

// angle is atan2 with every zero taken as positive. Phases are noise, so math.Atan2 spends most of its
// time on branches that it cannot predict; this has none.
func angle(re, im float32) float32 {
	if re == 0 && im == 0 {
		return 0
	}
	x, y := math.Abs(float64(re)), math.Abs(float64(im))
	// The angle of (x, y) is π/4 + atan(t). Halving that twice leaves |t| < 0.2, where the series is quick.
	t := (y - x) / (y + x)
	t /= 1 + math.Sqrt(1+t*t)
	t /= 1 + math.Sqrt(1+t*t)
	u := t * t
	fromAxis := math.Pi/4 - 4*t*(1-u*(1./3-u*(1./5-u*(1./7-u*(1./9))))) // from the imaginary one
	return float32(math.Copysign(math.Pi/2-math.Copysign(fromAxis, float64(re)), float64(im)+0))
}

// modulate needs no trigonometry for the magnitude: its watermark only lengthens each bin.
func (d *Device) modulate(op ops.Modulate, c ops.Call) ops.Kernel {
	z, last := c.In[0], len(c.In)-1
	if !op.Phase {
		return ops.Kernel{
			Forward: d.pass(z.H*z.W, func(from, to int, _ *arena) {
				d.set.Along(bins(c.Out, from, to), c.In[1].Data[from:], bins(z, from, to), 1)
			}),
			Backward: d.pass(z.H*z.W, func(from, to int, _ *arena) {
				d.set.Project(c.InGrad[1].Data[from:to], bins(c.OutGrad, from, to), bins(z, from, to))
			}),
		}
	}
	return ops.Kernel{
		Forward: d.pass(z.H*z.W, func(from, to int, _ *arena) {
			cover, change := bins(z, from, to), bins(c.Out, from, to)
			if op.Magnitude {
				d.set.Along(change, c.In[1].Data[from:], cover, 1)
			} else {
				clear(change.Re)
				clear(change.Im)
			}
			for i, turn := range c.In[last].Data[from:to] {
				sin, cos := math.Sincos(float64(turn))
				before := at(cover, i)
				after := (before+at(change, i))*complex(cos, sin) - before
				change.Re[i], change.Im[i] = float32(real(after)), float32(imag(after))
			}
		}),
		Backward: d.pass(z.H*z.W, func(from, to int, scratch *arena) {
			cover, change, gradient := bins(z, from, to), bins(c.Out, from, to), bins(c.OutGrad, from, to)
			for i := range cover.Re {
				marked := at(cover, i) + at(change, i)
				c.InGrad[last].Data[from+i] = gradient.Im[i]*float32(real(marked)) - gradient.Re[i]*float32(imag(marked))
			}
			if op.Magnitude {
				back := kernels.Complex{Re: scratch.take(to - from), Im: scratch.take(to - from)}
				for i, turn := range c.In[last].Data[from:to] {
					sin, cos := math.Sincos(float64(turn))
					turned := at(gradient, i) * complex(cos, -sin)
					back.Re[i], back.Im[i] = float32(real(turned)), float32(imag(turned))
				}
				d.set.Project(c.InGrad[1].Data[from:to], back, cover)
			}
		}),
	}
}

func at(z kernels.Complex, i int) complex128 { return complex(float64(z.Re[i]), float64(z.Im[i])) }
