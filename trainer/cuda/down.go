package cuda

import (
	"fmt"
	"slices"

	"ablate/trainer/ops"
)

// These agree with activations.cuh, pooled.cuh, pooled_backward.cuh and fused_backward.cuh.
const (
	group         = 64  // channels of a block, where the image is large enough
	pooledBlock   = 128 // threads
	slice         = 32  // input channels of a block, going backward
	pixelsAtOnce  = 32
	windowsAtOnce = 3
	spreadBlock   = 128 // threads
	inputSide     = 12  // of the input that a window depends on
)

// pooledMemory is the bytes that a block of that many output channels shares.
func pooledMemory(outs int) int { return 22336 + 576*outs }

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
		p.byOutput = d.words(9 * channels * ceilDiv(channels, group) * group)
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
		gather := d.launch("pooled_input_gradient", grid{x.H * x.W / pixelsAtOnce, p.slices()}, out(conv1.OutGrad), p.activations, ranked, in(p.byOutput))
		return slices.Concat([]*launch{rank, gather}, first.backward(), p.filterGradient())
	}}
}

func (p pooled) groups() int { return ceilDiv(p.channels, group) }

func (p pooled) slices() int { return ceilDiv(p.channels, slice) }

func (p pooled) forward() []*launch {
	blocks, outs := grid{ceilDiv(p.Out.W, 2), ceilDiv(p.Out.H, 2), p.groups()}, group
	if p.variant == "_stored" && (blocks[0]*blocks[1]*blocks[2] <= fullGrid/4 || p.channels <= group/4) {
		outs = group / 4
		blocks[2] = p.channels / outs
	}
	padded := blocks[2] * outs
	packed, unscale := p.words(9*p.channels*padded), p.words(padded)
	conv := p.launch(fmt.Sprint("pooled_conv", p.variant, "_", outs), blocks,
		out(p.Out), out(p.winners), p.activations, in(packed), in(unscale), in(p.In[4])).inBlocksOf(pooledBlock)
	p.context.Share(&conv.Launch, pooledMemory(outs))
	return []*launch{p.launch("pack_filter", grid{padded}, out(packed), out(unscale), out(p.byOutput), in(p.In[3]), p.channels), conv}
}

func (p pooled) filterGradient() []*launch {
	parts := max(1, min(p.Out.H*p.Out.W/(2*windowsAtOnce), fullGrid/2/(p.slices()*p.groups()))) // its blocks are twice the size
	rows := p.words(parts * (p.In[3].Size() + p.channels))
	return []*launch{
		p.launch("pooled_filter_gradient"+p.variant, grid{parts, p.slices(), p.groups()},
			out(rows), p.activations, gradientOf(p.Call), in(p.winners)).inBlocksOf(2 * block),
		p.addParts(p.InGrad[3], p.InGrad[4], rows, 1),
	}
}

func (p pooled) rank() (*launch, ranking) {
	entries, starts := p.words(2*p.Out.Size()+2), p.words(p.height*p.width+1)
	return p.each("rank_winners", p.Out.Size(), ranking{out(entries), out(starts)}, gradientOf(p.Call), in(p.winners)), ranking{in(entries), in(starts)}
}

// fusedGradients are those by the first filter and bias, and by the input.
func (p pooled) fusedGradients() []*launch {
	windows, dx := p.Out.H*p.Out.W, p.InGrad[0]
	kernel, atOnce, dInputs := "fused_filter_gradient", fullGrid*3/2, none
	if dx.Exists() {
		kernel, atOnce, dInputs = "fused_filter_and_input_gradients", fullGrid, p.words(p.groups()*windows*inputSide*inputSide)
	}
	parts := min(ceilDiv(windows, spreadBlock/32), atOnce)
	rows := p.words(parts * 10 * p.channels)
	rank, ranked := p.rank()
	spread := p.launch(kernel, grid{parts, p.groups()}, out(rows), out(dInputs), p.activations, ranked, in(p.byOutput)).inBlocksOf(spreadBlock)
	return append([]*launch{rank, spread, p.addParts(p.InGrad[1], p.InGrad[2], rows, 1)}, ifWanted(dx, func(dx ops.Tensor) []*launch {
		return only(p.each("overlap_windows", dx.Size(), out(dx), dx.W, in(dInputs), p.groups()))
	})...)
}
