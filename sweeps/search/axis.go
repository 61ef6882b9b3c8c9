package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"ablate/sweeps"
	"ablate/sweeps/literal"
)

// axis is a dimension as a model sees it. A Number keeps its quantiles. The values of a Choice are spaced evenly,
// and if all are numbers, in their order.
type axis struct {
	sweeps.Distribution
	levels  []float64 // a Choice's values, by their quantiles
	places  []float64 // where each of the Choice's own values lies on the axis
	nominal bool      // the values have no order
}

func newAxis(d sweeps.Distribution) axis {
	a := axis{Distribution: d}
	c, listed := d.(*Choice)
	if !listed {
		return a
	}
	for _, value := range c.values {
		if u, possible := c.Locate(value); possible {
			_, isNumber := literal.Number(value)
			a.levels, a.nominal = append(a.levels, u), a.nominal || !isNumber
		}
	}
	if !a.nominal {
		size := func(u float64) float64 { x, _ := literal.Number(c.At(u)); return x }
		slices.SortFunc(a.levels, func(u, v float64) int { return cmp.Compare(size(u), size(v)) })
	}
	a.places = make([]float64, len(c.values))
	for i, u := range a.levels {
		a.places[c.category(u)] = float64(i) / float64(max(len(a.levels)-1, 1))
	}
	return a
}

func (a axis) ordered() bool { return a.levels != nil && !a.nominal }

// place is where the value at a quantile lies on the axis. A parameter that does not apply lies in the middle,
// or on a nominal axis apart from all values.
func (a axis) place(u float64) float64 {
	switch {
	case math.IsNaN(u) && a.nominal:
		return -1
	case math.IsNaN(u):
		return 0.5
	case a.levels != nil:
		return a.places[a.Distribution.(*Choice).category(u)]
	}
	return u
}

// snap is the quantile that stands for the value at u. It keeps out of the far tails of a distribution that has them.
func (a axis) snap(u float64) float64 {
	n, isNumber := a.Distribution.(Number)
	margin := edge
	if isNumber && !n.closed {
		margin = 0.001
	}
	if u = min(max(u, margin), 1-margin); n.step > 0 {
		u, _ = n.Locate(n.At(u))
	}
	return u
}

// move gives another value's quantile, at a distance of about width.
func (a axis) move(u, width float64, rng *rand.Rand) float64 {
	step := width * rng.NormFloat64()
	if n := len(a.levels); n > 0 {
		from, by := int(math.Round(a.place(u)*float64(n-1))), int(math.Copysign(1, step)+step*float64(n-1))
		if a.nominal {
			return a.levels[(from+1+rng.IntN(max(n-1, 1)))%n]
		}
		if to := min(max(from+by, 0), n-1); to != from {
			return a.levels[to]
		}
		return a.levels[min(max(from-by, 0), n-1)]
	}
	for to := a.snap(u + step); ; to = a.snap(u + step) {
		if step *= 2; to != u || math.Abs(step) > 1 || step == 0 {
			return to
		}
	}
}

// axes are those of a Space.
type axes []axis

func newAxes(space Space) (all axes) {
	for _, d := range space.Distributions {
		all = append(all, newAxis(d))
	}
	return all
}

func (all axes) place(point []float64) []float64 {
	placed := make([]float64, len(point), len(point)+1)
	for i, u := range point {
		placed[i] = all[i].place(u)
	}
	return placed
}

func (all axes) nominal() (nominal []bool) {
	for _, a := range all {
		nominal = append(nominal, a.nominal)
	}
	return nominal
}

// fill is a copy of a point with a random value wherever it has none. The point may be nil.
func (all axes) fill(point []float64, rng *rand.Rand) []float64 {
	filled := make([]float64, len(all))
	for i, a := range all {
		if point == nil || math.IsNaN(point[i]) {
			filled[i] = a.snap(rng.Float64())
		} else {
			filled[i] = point[i]
		}
	}
	return filled
}
