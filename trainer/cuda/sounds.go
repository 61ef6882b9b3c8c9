package cuda

import (
	"slices"

	"ablate/trainer/ops"
)

func (d *Device) convolve(op ops.Convolve, c ops.Call) passes {
	const samplesPerBlock, tapsPerBlock = 12 * block, 1536
	samples, response := c.Out.Size(), c.In[1]
	blocks := grid{ceilDiv(samples, samplesPerBlock), ceilDiv(response.Size(), tapsPerBlock)}
	rows := d.words(blocks[1] * samples)
	filter := func(result, sound ops.Tensor, reversed bool) []*launch {
		return []*launch{
			d.launch("convolve", blocks, out(rows), in(sound), samples, in(response), response.Size(), op.Delay, reversed),
			d.addParts(result, none, rows, 1),
		}
	}
	return passes{filter(c.Out, c.In[0], false), func() []*launch { return filter(c.InGrad[0], c.OutGrad, true) }}
}

func (d *Device) matchEnergy(c ops.Call) passes {
	const floor = float32(ops.EnergyFloor)
	sound, other, energies := c.In[0], c.In[1], d.words(2)
	forward := slices.Concat(d.products(element(energies, 0), sound, sound), d.products(element(energies, 1), other, other),
		only(d.each("match_energy", sound.Size(), out(c.Out), in(sound), in(energies), floor)))
	return passes{forward, func() []*launch {
		overlap := d.words(1)
		return append(d.products(overlap, c.OutGrad, sound), d.each("match_energy_backward", sound.Size(),
			out(c.InGrad[0]), out(c.InGrad[1]), in(sound), in(other), in(c.OutGrad), in(energies), in(overlap), floor))
	}}
}

func (d *Device) wrap(op ops.Wrap, c ops.Call) passes {
	return passes{only(d.each("wrap", c.Out.Size(), out(c.Out), in(c.In[0]), op.Period)), func() []*launch {
		return d.weightedSum(c.InGrad[0], []ops.Tensor{c.OutGrad}, []float32{1})
	}}
}

func (d *Device) round(op ops.Round, c ops.Call) passes {
	n, x := c.Out.Size(), c.In[0]
	return passes{only(d.each("round_to_step", n, out(c.Out), in(x), op.Step, op.Limit)), func() []*launch {
		return only(d.each("round_to_step_backward", n, out(c.InGrad[0]), in(x), in(c.OutGrad), op.Limit))
	}}
}
