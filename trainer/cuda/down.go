package cuda

import (
	"slices"

	"ablate/trainer/ops"
)

// These agree with pooled.cuh and pooled_backward.cuh.
const (
	pooledBlock  = 128   // threads
	pooledOuts   = 64    // output channels of a block
	pooledMemory = 59200 // bytes that it shares
	slice        = 32    // input channels of a block, going backward
	pixelsAtOnce = 32
)

// activations is Activations in activations.cuh.
type activations struct {
	values, filter, bias    pointer
	channels, height, width int
}

// ranking is Ranking in pooled_backward.cuh.
type ranking struct{ entries, starts pointer }

// pooled is the second convolution of a Down block, with its max-pool.
type pooled struct {
	*Device
	ops.Call
	activations
	variant           string // ends the kernels' names
	winners, byOutput ops.Tensor
}

// down fuses both convolutions if the input is one plane. Otherwise the first is a layer of its own.
func (d *Device) down(c ops.Call) passes {
	x, channels := c.In[0], c.Out.C
	p := pooled{Device: d, Call: c, winners: d.words(c.Out.Size())}
	if c.OutGrad.Exists() {
		p.byOutput = d.words(c.In[3].Size())
	}
	if x.C == 1 {
		p.variant, p.activations = "_fused", activations{in(x), in(c.In[1]), in(c.In[2]), channels, x.H, x.W}
		return passes{p.forward(), func() []*launch { return slices.Concat(p.fusedGradients(), p.filterGradient()) }}
	}

	shape := ops.Shape{C: channels, H: x.H, W: x.W, Interleaved: true}
	conv1 := ops.Call{In: []ops.Tensor{c.In[1], c.In[2], x}, Out: d.scratch(shape), InGrad: []ops.Tensor{c.InGrad[1], c.InGrad[2], c.InGrad[0]}}
	if c.OutGrad.Exists() {
		conv1.OutGrad = d.scratch(shape)
	}
	var first passes
	if x.Interleaved {
		first = d.layer(convolution, conv1)
	} else {
		first = d.widen(conv1)
	}
	p.variant, p.activations = "_stored", activations{values: in(conv1.Out), channels: channels, height: x.H, width: x.W}
	return passes{slices.Concat(first.forward, p.forward()), func() []*launch {
		rank, ranked := p.rank()
		gather := d.launch("pooled_input_gradient_stored", grid{x.H * x.W / pixelsAtOnce, p.slices()}, out(conv1.OutGrad), p.activations, ranked, in(p.byOutput))
		return slices.Concat([]*launch{rank, gather}, first.backward(), p.filterGradient())
	}}
}

func (p pooled) groups() int { return ceilDiv(p.channels, pooledOuts) }

func (p pooled) slices() int { return ceilDiv(p.channels, slice) }

func (p pooled) forward() []*launch {
	padded := p.groups() * pooledOuts
	packed, unscale := p.words(9*p.channels*padded), p.words(padded)
	conv := p.launch("pooled_conv"+p.variant, grid{ceilDiv(p.Out.W, 2), ceilDiv(p.Out.H, 2), p.groups()},
		out(p.Out), out(p.winners), p.activations, in(packed), in(unscale), in(p.In[4])).inBlocksOf(pooledBlock)
	p.context.Share(&conv.Launch, pooledMemory)
	return []*launch{p.launch("pack_filter", grid{padded}, out(packed), out(unscale), out(p.byOutput), in(p.In[3]), p.channels), conv}
}

func (p pooled) filterGradient() []*launch {
	parts := max(1, min(p.Out.H*p.Out.W/4, fullGrid/2/(p.slices()*p.groups()))) // its blocks are twice the size
	rows := p.words(parts * (p.In[3].Size() + p.channels))
	return []*launch{
		p.launch("pooled_filter_gradient"+p.variant, grid{parts, p.slices(), p.groups()},
			out(rows), p.activations, gradientOf(p.Call), in(p.winners)).inBlocksOf(2 * block),
		p.addParts(p.InGrad[3], p.InGrad[4], rows, 1),
	}
}

func (p pooled) rank() (*launch, ranking) {
	entries, starts := p.words(2*p.Out.Size()), p.words(p.height*p.width+1)
	return p.each("rank_winners", p.Out.Size(), ranking{out(entries), out(starts)}, gradientOf(p.Call), in(p.winners)), ranking{in(entries), in(starts)}
}

// fusedGradients are those by the first filter and bias, and by the input.
func (p pooled) fusedGradients() []*launch {
	pixels := p.height * p.width
	parts := max(1, min(pixels/(4*pixelsAtOnce), fullGrid/p.slices()))
	rows, dPatches := p.words(parts*10*p.channels), none
	if p.InGrad[0].Exists() {
		dPatches = p.words(p.slices() * pixels * 9)
	}
	rank, ranked := p.rank()
	gather := p.launch("pooled_input_gradient_fused", grid{parts, p.slices()}, out(rows), out(dPatches), p.activations, ranked, in(p.byOutput))
	return slices.Concat([]*launch{rank, gather}, p.overlapPatches(p.InGrad[0], dPatches, 9), only(p.addParts(p.InGrad[1], p.InGrad[2], rows, 1)))
}
