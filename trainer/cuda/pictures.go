package cuda

import (
	"slices"

	"ablate/trainer/ops"
)

// mixPlanes multiplies x's planes by a matrix whose rows and columns are those steps apart.
func (d *Device) mixPlanes(result, x, matrix ops.Tensor, rowStep, columnStep int) []*launch {
	return ifWanted(result, func(result ops.Tensor) []*launch {
		return only(d.each("mix", result.Size(), out(result), in(x), x.C, x.H*x.W, in(matrix), rowStep, columnStep))
	})
}

// products sums the product of each plane of a with each of b.
func (d *Device) products(matrix, a, b ops.Tensor) []*launch {
	return ifWanted(matrix, func(matrix ops.Tensor) []*launch { return d.sumTerms(matrix, product, a, b, 1) })
}

func (d *Device) mix(c ops.Call) passes {
	matrix, x := c.In[0], c.In[1]
	return passes{d.mixPlanes(c.Out, x, matrix, x.C, 1), func() []*launch {
		return slices.Concat(d.mixPlanes(c.InGrad[1], c.OutGrad, matrix, 1, x.C), d.products(c.InGrad[0], c.OutGrad, x))
	}}
}

func (d *Device) join(c ops.Call) passes {
	weight, pictures := c.In[0], c.In[2:]
	return passes{only(d.each("join", c.Out.Size(), out(c.Out), in(weight), in(c.In[1]), in(pictures[0]), in(pictures[1]))), func() []*launch {
		g := flat(c.OutGrad)
		launches := d.sumTerms(c.InGrad[1], firstAlone, g, g, 1)
		for i, picture := range pictures {
			launches = slices.Concat(launches,
				d.mixPlanes(c.InGrad[2+i], g, element(weight, i), 0, 0), d.products(element(c.InGrad[0], i), g, flat(picture)))
		}
		return launches
	}}
}

func (d *Device) rearrange(op ops.Rearrange, c ops.Call) passes {
	n := c.Out.Size()
	return passes{only(d.each("rearrange", n, out(c.Out), in(c.In[0]), op.Axes)), func() (launches []*launch) {
		if c.InGrad[0].Size() > n {
			launches = d.weightedSum(c.InGrad[0], nil, nil)
		}
		return append(launches, d.each("rearrange", n, out(c.InGrad[0]), in(c.OutGrad), op.Inverse(c.In[0].Shape).Axes))
	}}
}

func (d *Device) stretch(c ops.Call) passes {
	x := c.In[0]
	return passes{forward: only(d.each("stretch", c.Out.Size(), out(c.Out), c.Out.W, in(x), x.H, x.W))}
}
