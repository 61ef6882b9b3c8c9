package reference

import (
	"gonum.org/v1/gonum/floats"

	"ablate/trainer/ops"
)

func leaky(x float64) float64 { return max(x, ops.Slope*x) }

// beforeLeaky is the gradient by the LeakyReLU's input at index i. Its output has the input's sign.
func beforeLeaky(c ops.Call, i int) float64 {
	if c.Out.Data[i] > 0 {
		return float64(c.OutGrad.Data[i])
	}
	return ops.Slope * float64(c.OutGrad.Data[i])
}

// eachInPatch visits the 3×3 neighbourhood of a pixel in all images, leaving out the padding.
// k counts [tap, channel], as the rows of a filter do.
func eachInPatch(images []ops.Tensor, y, x int, visit func(k, image, index int)) {
	k := 0
	for tap := range 9 {
		py, px := y+tap/3-1, x+tap%3-1
		for n, image := range images {
			if py >= 0 && py < image.H && px >= 0 && px < image.W {
				for channel := range image.C {
					visit(k+channel, n, image.Index(channel, py, px))
				}
			}
			k += image.C
		}
	}
}

func conv(c ops.Call) ops.Kernel {
	filter, bias, images := c.In[0], c.In[1], c.In[2:]
	outs, size := filter.W, 9*filter.H
	patch := make([]float64, size)
	readPatch := func(y, x int) {
		clear(patch)
		eachInPatch(images, y, x, func(k, n, i int) { patch[k] = float64(images[n].Data[i]) })
	}
	byOutput := make([]float64, outs*size)
	return ops.Kernel{
		Forward: func() {
			for i, w := range filter.Data {
				byOutput[i%outs*size+i/outs] = float64(w)
			}
			for pixel := range c.Out.H * c.Out.W {
				y, x := pixel/c.Out.W, pixel%c.Out.W
				readPatch(y, x)
				for o := range outs {
					z := float64(bias.Data[o]) + floats.Dot(patch, byOutput[o*size:][:size])
					c.Out.Data[c.Out.Index(o, y, x)] = float32(leaky(z))
				}
			}
		},
		Backward: func() {
			dFilter, dBias, dPatch := make([]float64, outs*size), make([]float64, outs), make([]float64, size)
			dImages := make([][]float64, len(images))
			for n, image := range images {
				dImages[n] = make([]float64, image.Size())
			}
			for pixel := range c.Out.H * c.Out.W {
				y, x := pixel/c.Out.W, pixel%c.Out.W
				readPatch(y, x)
				clear(dPatch)
				for o := range outs {
					if g := beforeLeaky(c, c.Out.Index(o, y, x)); g != 0 {
						dBias[o] += g
						floats.AddScaled(dFilter[o*size:][:size], g, patch)
						floats.AddScaled(dPatch, g, byOutput[o*size:][:size])
					}
				}
				eachInPatch(images, y, x, func(k, n, i int) { dImages[n][i] += dPatch[k] })
			}
			set(c.InGrad[0], func(i int) float64 { return dFilter[i%outs*size+i/outs] })
			store(c.InGrad[1], dBias)
			for n := range images {
				store(c.InGrad[2+n], dImages[n])
			}
		},
	}
}

func tconv(op ops.TConv, c ops.Call) ops.Kernel {
	filter, bias, image := c.In[0], c.In[1], c.In[2]
	eachProduct := func(visit func(weight, in, out int)) {
		for pixel := range image.H * image.W {
			y, x := pixel/image.W, pixel%image.W
			for w := range filter.Size() {
				tap, i, o := w/(filter.H*filter.W), w/filter.W%filter.H, w%filter.W
				visit(w, image.Index(i, y, x), c.Out.Index(o, op.Stride*y+tap/3, op.Stride*x+tap%3))
			}
		}
	}
	channel := func(i int) int {
		if c.Out.Interleaved {
			return i % c.Out.C
		}
		return i / (c.Out.H * c.Out.W)
	}
	return ops.Kernel{
		Forward: func() {
			z := make([]float64, c.Out.Size())
			eachProduct(func(w, in, out int) { z[out] += float64(filter.Data[w]) * float64(image.Data[in]) })
			set(c.Out, func(i int) float64 { return leaky(z[i] + float64(bias.Data[channel(i)])) })
		},
		Backward: func() {
			dFilter, dBias, dImage := make([]float64, filter.Size()), make([]float64, c.Out.C), make([]float64, image.Size())
			dz := make([]float64, c.Out.Size())
			for i := range dz {
				dz[i] = beforeLeaky(c, i)
				dBias[channel(i)] += dz[i]
			}
			eachProduct(func(w, in, out int) {
				dFilter[w] += dz[out] * float64(image.Data[in])
				dImage[in] += dz[out] * float64(filter.Data[w])
			})
			store(c.InGrad[0], dFilter)
			store(c.InGrad[1], dBias)
			store(c.InGrad[2], dImage)
		},
	}
}

// down pools last. That is the same as pooling before the LeakyReLU, which only rises.
func down(c ops.Call) ops.Kernel {
	x, d := c.In[0], c.InGrad
	full := func() ops.Tensor { return Device{}.Alloc(ops.Shape{C: c.Out.C, H: x.H, W: x.W, Interleaved: true}) }
	a1, a2, d1, d2 := full(), full(), full(), full()
	first := conv(ops.Call{In: []ops.Tensor{c.In[1], c.In[2], x}, Out: a1, OutGrad: d1, InGrad: []ops.Tensor{d[1], d[2], d[0]}})
	second := conv(ops.Call{In: []ops.Tensor{c.In[3], c.In[4], a1}, Out: a2, OutGrad: d2, InGrad: []ops.Tensor{d[3], d[4], d1}})
	winner := func(i int) int {
		channel, top, left := i%c.Out.C, i/c.Out.C/c.Out.W*ops.Pool, i/c.Out.C%c.Out.W*ops.Pool
		best := a2.Index(channel, top, left)
		for p := range ops.Pool * ops.Pool {
			if at := a2.Index(channel, top+p/ops.Pool, left+p%ops.Pool); a2.Data[at] > a2.Data[best] {
				best = at
			}
		}
		return best
	}
	return ops.Kernel{
		Forward: func() {
			first.Forward()
			second.Forward()
			set(c.Out, func(i int) float64 { return float64(a2.Data[winner(i)]) })
		},
		Backward: func() {
			clear(d2.Data)
			for i, g := range c.OutGrad.Data {
				d2.Data[winner(i)] = g
			}
			second.Backward()
			first.Backward()
		},
	}
}
