package cuda

import (
	"slices"

	"ablate/trainer/ops"
)

var none ops.Tensor

// term is what sumTerms adds up.
type term int

const (
	product term = iota
	distance
	firstAlone
)

// sumTerms fills a matrix [a's planes, b's planes] with the scaled sum of a term over each pair of planes.
func (d *Device) sumTerms(matrix ops.Tensor, t term, a, b ops.Tensor, scale float32) []*launch {
	area := a.H * a.W
	parts := min(ceilDiv(area, 8*block), ceilDiv(fullGrid, matrix.Size()))
	rows := d.words(parts * matrix.Size())
	return []*launch{d.launch("sum_terms", grid{parts, a.C, b.C}, out(rows), in(a), in(b), area, t), d.addParts(matrix, none, rows, scale)}
}

// addParts sums rows that each hold values for first and then for second.
func (d *Device) addParts(first, second, rows ops.Tensor, scale float32) *launch {
	size := first.Size() + second.Size()
	return d.launch("add_parts", grid{ceilDiv(size, 32)}, out(first), first.Size(), out(second), second.Size(), in(rows), rows.Size()/size, scale)
}

// flat takes a tensor as one plane.
func flat(t ops.Tensor) ops.Tensor { return t.View(0, ops.Vector(t.Size())) }

// element is one of a tensor's values.
func element(t ops.Tensor, i int) ops.Tensor { return t.View(i, ops.Vector(1)) }

// weightedSum takes three terms a launch. Of no terms it makes zeros.
func (d *Device) weightedSum(sum ops.Tensor, terms []ops.Tensor, weights []float32) []*launch {
	var t [3]ops.Tensor
	var w [3]float32
	taken := copy(t[:], terms)
	copy(w[:], weights)
	launches := only(d.each("weighted_sum", sum.Size(), out(sum), in(t[0]), w[0], in(t[1]), w[1], in(t[2]), w[2]))
	if taken == len(terms) {
		return launches
	}
	return append(launches, d.weightedSum(sum, append([]ops.Tensor{sum}, terms[taken:]...), append([]float32{1}, weights[taken:]...))...)
}

// ifWanted is the launches that make a gradient, if it exists.
func ifWanted(gradient ops.Tensor, launches func(gradient ops.Tensor) []*launch) []*launch {
	if !gradient.Exists() {
		return nil
	}
	return launches(gradient)
}

func (d *Device) sum(op ops.Sum, c ops.Call) passes {
	return passes{d.weightedSum(c.Out, c.In, op.Weights), func() (launches []*launch) {
		for i, gradient := range c.InGrad {
			if gradient.Exists() {
				launches = append(launches, d.weightedSum(gradient, []ops.Tensor{c.OutGrad}, op.Weights[i:][:1])...)
			}
		}
		return launches
	}}
}

func (d *Device) blend(c ops.Call) passes {
	blend := func(result, a, b ops.Tensor) []*launch {
		return ifWanted(result, func(result ops.Tensor) []*launch {
			return only(d.each("blend", result.Size(), out(result), in(a), in(b), in(c.In[2])))
		})
	}
	return passes{blend(c.Out, c.In[0], c.In[1]), func() []*launch {
		return slices.Concat(blend(c.InGrad[0], c.OutGrad, none), blend(c.InGrad[1], none, c.OutGrad))
	}}
}

func (d *Device) meanSquare(c ops.Call) passes {
	x := flat(c.In[0])
	return passes{d.sumTerms(c.Out, product, x, x, 1/float32(x.W)), func() []*launch {
		return only(d.each("mean_square_backward", x.W, out(c.InGrad[0]), in(x), in(c.OutGrad)))
	}}
}

func (d *Device) meanError(c ops.Call) passes {
	x, target := flat(c.In[0]), flat(c.In[1])
	return passes{d.sumTerms(c.Out, distance, x, target, 1/float32(x.W)), func() []*launch {
		return only(d.each("mean_error_backward", x.W, out(c.InGrad[0]), in(x), in(target), in(c.OutGrad)))
	}}
}

func (d *Device) adam(c ops.Call) passes {
	return passes{forward: only(d.each("adam", c.Out.Size(), out(c.Out), in(c.In[0]), out(c.In[1]), out(c.In[2]), in(c.In[3]),
		float32(1-ops.Beta1), float32(1-ops.Beta2), float32(ops.Epsilon)))}
}
