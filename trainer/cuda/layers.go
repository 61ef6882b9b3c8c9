package cuda

import (
	"fmt"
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
const tile, depth = 32, 16

const warps = block / 32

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
	return passes{only(l.apply("forward", c.Out, l.first, l.second, f, c.In[1], g.forward)), func() []*launch {
		return append(l.imageGradients(), l.filterGradient()...)
	}}
}

// planar reports whether the layer is a convolution between planes.
func (l layer) planar() bool { return !l.wide && l.geometry == convolution }

// planarOuts is how many of that many output channels a thread of a planar kernel takes.
func planarOuts(channels int) int {
	if channels == 1 {
		return 1
	}
	return 4
}

func (l layer) apply(pass string, result ops.Tensor, first, second image, f filter, bias ops.Tensor, r reach) *launch {
	arguments, pixels := []any{imageOf(result, out), first, second, f, in(bias)}, result.H*result.W
	switch {
	case l.wide:
		period := 1 << r.shift
		blocks := grid{ceilDiv(ceilDiv(result.H, period)*ceilDiv(result.W, period), tile), ceilDiv(result.C, tile), period * period}
		steps := ceilDiv(f.side, period) * ceilDiv(f.side, period) * ceilDiv(f.ins, depth)
		ways := 1 // warps to a tile
		for ways < warps && 2*ways <= steps && 2*ways*blocks[0]*blocks[1]*blocks[2] <= fullGrid*warps {
			ways *= 2
		}
		blocks[0] = ceilDiv(blocks[0]*ways, warps)
		return l.launch("wide_layer_"+pass, blocks, append(arguments, r, ways)...)
	case l.planar():
		const threads = 128
		outs := planarOuts(result.C)
		return l.launch(fmt.Sprint("planar_layer_", pass, "_", outs), grid{ceilDiv(pixels, 4*threads), ceilDiv(result.C, outs)}, arguments...).inBlocksOf(threads)
	case result.C == 1:
		return l.launch("thin_layer_1", grid{ceilDiv(pixels, block)}, append(arguments, r)...)
	}
	return l.launch("thin_layer_8", grid{ceilDiv(pixels, block), ceilDiv(result.C, 8)}, append(arguments, r)...)
}

func (l layer) imageGradients() (launches []*launch) {
	before := 0
	for i, x := range l.In[2:] {
		if gradient := l.InGrad[2+i]; gradient.Exists() {
			rest := l.In[0].View(before*l.outs, ops.Vector(l.In[0].Size()-before*l.outs))
			turned := filter{in(rest), l.side, l.outs, min(x.C, l.ins), l.ins * l.outs, 1, l.outs}
			launches = append(launches, l.apply("backward", gradient, gradientOf(l.Call), image{}, turned, none, l.backward))
		}
		before += x.C
	}
	return launches
}

// filterGradient gives the bias's too.
func (l layer) filterGradient() []*launch {
	const insPerBlock = 4
	pixels, gradient := l.first.height*l.first.width, gradientOf(l.Call)
	row := l.In[0].Size() + l.outs
	// inParts cuts the pixels into no more parts than fill the GPU, and makes a row for each.
	inParts := func(blocks grid) (grid, ops.Tensor) {
		blocks[0] = max(1, min(blocks[0], fullGrid/(blocks[1]*blocks[2])))
		return blocks, l.words(blocks[0] * row)
	}
	if l.planar() {
		outs := planarOuts(l.outs)
		blocks, rows := inParts(grid{ceilDiv(pixels, 8*block), l.ins, ceilDiv(l.outs, outs)})
		return []*launch{
			l.launch(fmt.Sprint("planar_filter_gradient_", outs), blocks, out(rows), row, l.first, l.second, gradient),
			l.addParts(l.InGrad[0], l.InGrad[1], rows, 1),
		}
	}
	kernel, blocks, channelsAcross := "thin_filter_gradient", grid{ceilDiv(pixels, 8*block), ceilDiv(l.ins, insPerBlock), l.outs}, 1
	if l.wide {
		kernel, channelsAcross = "wide_filter_gradient", 8
		blocks = grid{ceilDiv(pixels, 2*warps*depth), ceilDiv(l.ins, tile) * ceilDiv(l.outs, tile), l.side * l.side}
	}
	blocks, rows := inParts(blocks)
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
		return append(p.backward(), ifWanted(dx, func(dx ops.Tensor) []*launch {
			return only(d.each("overlap_patches", dx.Size(), imageOf(dx, out), in(dPatches), shape.C))
		})...)
	}}
}
