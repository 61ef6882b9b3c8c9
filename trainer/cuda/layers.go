package cuda

import (
	"math/bits"

	"ablate/trainer/ops"
)

// image, filter and reach are the structs of layer.cuh.
type image struct {
	values, gate                                    pointer
	channels, height, width, channelStep, pixelStep int
}

type filter struct {
	values                                    pointer
	side, ins, outs, tapStep, inStep, outStep int
}

type reach struct{ scale, step, offset, shift int }

func imageOf(t ops.Tensor, access func(ops.Tensor) pointer) image {
	return image{access(t), pointer{}, t.C, t.H, t.W, t.Index(1, 0, 0), t.Index(0, 0, 1)}
}

// gradientOf is the gradient by what went into a call's last LeakyReLU.
func gradientOf(c ops.Call) image {
	gradient := imageOf(c.OutGrad, in)
	gradient.gate = in(c.Out)
	return gradient
}

// geometry is where a layer's taps lead, from an output to its inputs and back.
type geometry struct {
	side              int
	forward, backward reach
}

var (
	convolution = geometry{3, reach{1, 1, -1, 0}, reach{1, -1, 1, 0}}
	pointwise   = geometry{1, reach{scale: 1}, reach{scale: 1}}
)

func transposed(stride int) geometry {
	return geometry{3, reach{1, -1, 0, bits.TrailingZeros(uint(stride))}, reach{stride, 1, 0, 0}}
}

// The side of a wide kernel's tile, and the depth of its step.
const tile, depth = 64, 32

// layer is a filter and a bias over one image or two. It runs on tensor cores if its input and output are both interleaved.
type layer struct {
	*Device
	ops.Call
	geometry
	first, second image
	ins, outs     int
	wide          bool
}

func (d *Device) layer(g geometry, c ops.Call) passes {
	weights, images := c.In[0], c.In[2:]
	l := layer{Device: d, Call: c, geometry: g, first: imageOf(images[0], in), ins: weights.H, outs: weights.W, wide: c.Out.Interleaved}
	if len(images) > 2 {
		panic("the CUDA kernels join at most two images")
	} else if len(images) == 2 {
		l.second = imageOf(images[1], in)
	}
	f := filter{in(weights), g.side, l.ins, l.outs, l.ins * l.outs, l.outs, 1}
	return passes{only(l.apply("wide_layer_forward", c.Out, l.first, l.second, f, c.In[1], g.forward)), func() []*launch {
		return append(l.imageGradients(), l.filterGradient()...)
	}}
}

func (l layer) apply(wideKernel string, result ops.Tensor, first, second image, f filter, bias ops.Tensor, r reach) *launch {
	kernel, blocks := "thin_layer_8", grid{ceilDiv(result.H*result.W, block), ceilDiv(result.C, 8)}
	if period := 1 << r.shift; l.wide {
		kernel, blocks = wideKernel, grid{ceilDiv(ceilDiv(result.H, period)*ceilDiv(result.W, period), tile), ceilDiv(result.C, tile), period * period}
	} else if result.C == 1 {
		kernel = "thin_layer_1"
	}
	return l.launch(kernel, blocks, imageOf(result, out), first, second, f, in(bias), r)
}

func (l layer) imageGradients() (launches []*launch) {
	before := 0
	for i, x := range l.In[2:] {
		if gradient := l.InGrad[2+i]; gradient.Exists() {
			rest := l.In[0].View(before*l.outs, ops.Vector(l.In[0].Size()-before*l.outs))
			turned := filter{in(rest), l.side, l.outs, min(x.C, l.ins), l.ins * l.outs, 1, l.outs}
			launches = append(launches, l.apply("wide_layer_backward", gradient, gradientOf(l.Call), image{}, turned, none, l.backward))
		}
		before += x.C
	}
	return launches
}

// filterGradient gives the bias's too.
func (l layer) filterGradient() []*launch {
	const insPerBlock = 4
	pixels, gradient := l.first.height*l.first.width, gradientOf(l.Call)
	kernel, blocks, channelsAcross := "thin_filter_gradient", grid{ceilDiv(pixels, 8*block), ceilDiv(l.ins, insPerBlock), l.outs}, 1
	if l.wide {
		kernel, channelsAcross = "wide_filter_gradient", 16
		blocks = grid{ceilDiv(pixels, 4*depth), ceilDiv(l.ins, tile) * ceilDiv(l.outs, tile), l.side * l.side}
	}
	blocks[0] = max(1, min(blocks[0], fullGrid/(blocks[1]*blocks[2])))
	row := l.In[0].Size() + l.outs
	rows := l.words(blocks[0] * row)
	return []*launch{
		l.launch(kernel, blocks, out(rows), row, l.first, l.second, gradient, l.backward, l.ins),
		l.launch("bias_gradient", grid{blocks[0], ceilDiv(l.outs, channelsAcross)}, out(rows), row, gradient, channelsAcross),
		l.addParts(l.InGrad[0], l.InGrad[1], rows, 1),
	}
}

// widen is a convolution from planes to an interleaved image. Cut into patches, the planes are an interleaved image too,
// and the same filter is then one tap.
func (d *Device) widen(c ops.Call) passes {
	x, dx := c.In[2], c.InGrad[2]
	shape := ops.Shape{C: ceilDiv(9*x.C, 4) * 4, H: x.H, W: x.W, Interleaved: true}
	patches, dPatches := d.scratch(shape), none
	if dx.Exists() {
		dPatches = d.scratch(shape)
	}
	c.In = []ops.Tensor{c.In[0].View(0, ops.Planes(1, 9*x.C, c.Out.C)), c.In[1], patches}
	c.InGrad = []ops.Tensor{c.InGrad[0], c.InGrad[1], dPatches}
	p := d.layer(pointwise, c)
	return passes{append(only(d.each("cut_patches", shape.Size(), out(patches), shape.C, imageOf(x, in))), p.forward...), func() []*launch {
		return append(p.backward(), d.overlapPatches(dx, dPatches, shape.C)...)
	}}
}

// overlapPatches sums the gradients by each pixel's patch, which are pitch apart, into that by the planes.
func (d *Device) overlapPatches(dx, dPatches ops.Tensor, pitch int) []*launch {
	return ifWanted(dx, func(dx ops.Tensor) []*launch {
		return only(d.each("overlap_patches", dx.Size(), imageOf(dx, out), in(dPatches), pitch, dPatches.Size()/(dx.H*dx.W*pitch)))
	})
}
