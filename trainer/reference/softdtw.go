package reference

import (
	"math"

	"ablate/trainer/ops"
)

// alignment is the soft-DTW table of two sequences of n frames.
type alignment struct {
	x, y           []float64
	n, frame, band int
	cost           []float64 // of all paths from the start to a cell, [n, 2·band + 1]
}

func align(x, y []float64, frame, band int) *alignment {
	n := len(x) / frame
	a := &alignment{x: x, y: y, n: n, frame: frame, band: min(band, n-1)}
	a.cost = make([]float64, n*(2*a.band+1))
	for i := range n {
		for j := max(0, i-a.band); j <= min(n-1, i+a.band); j++ {
			p, q, r := a.costTo(i-1, j-1), a.costTo(i-1, j), a.costTo(i, j-1)
			least := min(p, q, r)
			softMin := least - math.Log(math.Exp(least-p)+math.Exp(least-q)+math.Exp(least-r))
			a.cost[a.cell(i, j)] = a.distance(i, j) + softMin
		}
	}
	return a
}

func (a *alignment) cell(i, j int) int { return i*(2*a.band+1) + j - i + a.band }

func (a *alignment) inside(i, j int) bool { return i >= 0 && j >= 0 && max(i-j, j-i) <= a.band }

func (a *alignment) costTo(i, j int) float64 {
	switch {
	case a.inside(i, j):
		return a.cost[a.cell(i, j)]
	case i == -1 && j == -1:
		return 0
	}
	return math.Inf(1)
}

func (a *alignment) distance(i, j int) (sum float64) {
	for k := range a.frame {
		d := a.x[i*a.frame+k] - a.y[j*a.frame+k]
		sum += d * d
	}
	return sum
}

func (a *alignment) total() float64 { return a.costTo(a.n-1, a.n-1) }

// gradient is that of total by y. Walking back from the end, each cell hands the share of paths
// that cross it on to the three cells before it.
func (a *alignment) gradient() []float64 {
	gradient, share := make([]float64, len(a.y)), make([]float64, len(a.cost))
	share[a.cell(a.n-1, a.n-1)] = 1
	for i := a.n - 1; i >= 0; i-- {
		for j := min(a.n-1, i+a.band); j >= max(0, i-a.band); j-- {
			here, softMin := share[a.cell(i, j)], a.costTo(i, j)-a.distance(i, j)
			for _, before := range [3][2]int{{i - 1, j - 1}, {i - 1, j}, {i, j - 1}} {
				if bi, bj := before[0], before[1]; a.inside(bi, bj) {
					share[a.cell(bi, bj)] += here * math.Exp(softMin-a.costTo(bi, bj))
				}
			}
			for k := range a.frame {
				gradient[j*a.frame+k] += here * 2 * (a.y[j*a.frame+k] - a.x[i*a.frame+k])
			}
		}
	}
	return gradient
}

func softDTW(op ops.SoftDTW, c ops.Call) ops.Kernel {
	framed := func(sound ops.Tensor) []float64 {
		return append(wide(sound.Data), make([]float64, (op.Frame-sound.W%op.Frame)%op.Frame)...)
	}
	var across, within *alignment
	return ops.Kernel{
		Forward: func() {
			y, x := framed(c.In[0]), framed(c.In[1])
			across, within = align(x, y, op.Frame, op.Band), align(y, y, op.Frame, op.Band)
			c.Out.Data[0] = float32(across.total() - (align(x, x, op.Frame, op.Band).total()+within.total())/2)
		},
		Backward: func() {
			// D(y,y) is symmetric, so half of its gradient is that by its second argument.
			plus, minus := across.gradient(), within.gradient()
			set(c.InGrad[0], func(i int) float64 { return (plus[i] - minus[i]) * float64(c.OutGrad.Data[0]) })
		},
	}
}
