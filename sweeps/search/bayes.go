package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Startup is the number of points that an adaptive method proposes before it looks at results.
const Startup = 6

// A Gaussian process costs the cube of its points, so past these sizes the Parzen estimator takes over.
const (
	mostModelled = 250
	mostAxes     = 100
)

// bayes proposes the point at which Gaussian processes, one for each metric, expect the most improvement.
type bayes struct {
	Space
	axes  axes
	seed  uint64
	start *sobol
}

func newBayes(space Space, seed uint64) *bayes {
	return &bayes{space, newAxes(space), seed, newSobol(len(space.Distributions), seed)}
}

// modelled reports whether a history is short enough for a Gaussian process.
func modelled(history []Observation, axes int) bool {
	return axes <= mostAxes && len(history) <= mostModelled
}

func (b *bayes) Propose(n int, history []Observation) []float64 {
	if len(history) > mostModelled && history[0].Earlier {
		history = slices.DeleteFunc(slices.Clone(history), func(o Observation) bool { return o.Earlier })
	}
	known := 0
	for _, o := range history {
		if !o.Pending && !o.failed() {
			known++
		}
	}
	rng := stream(b.seed, n)
	switch {
	case len(history) < Startup || known < 3 || len(b.axes) == 0:
		return b.start.Propose(n, nil)
	case !modelled(history, len(b.axes)):
		return b.byParzen(history, rng)
	}
	return b.maximise(newImprovement(b, history, rng), history, rng)
}

type candidate struct {
	point []float64
	gain  float64
}

// maximise tries random points and neighbours of the best so far, and then climbs from the most promising of them.
func (b *bayes) maximise(e *improvement, history []Observation, rng *rand.Rand) []float64 {
	rate := func(point []float64) candidate { return candidate{point, e.at(b.mask(point))} }
	allowed := func(point []float64) bool {
		return !slices.ContainsFunc(history, func(o Observation) bool { return !o.Earlier && slices.Equal(o.Point, point) }) && b.allows(point)
	}
	var candidates []candidate
	for range 100 {
		candidates = append(candidates, rate(b.axes.fill(nil, rng)))
	}
	for i := range 150 {
		candidates = append(candidates, rate(b.neighbour(b.axes.fill(e.leaders[i%len(e.leaders)], rng), rng)))
	}
	byGain := func(a, b candidate) int { return cmp.Compare(b.gain, a.gain) }
	slices.SortStableFunc(candidates, byGain)
	var climbers []candidate
	for _, c := range candidates {
		if len(climbers) < 4 && allowed(c.point) {
			climbers = append(climbers, c)
		}
	}
	if len(climbers) == 0 {
		return b.axes.fill(nil, rng)
	}
	for step := range 300 {
		c := &climbers[step%len(climbers)]
		if next := rate(b.neighbour(c.point, rng)); next.gain > c.gain && allowed(next.point) {
			*c = next
		}
	}
	return slices.MinFunc(climbers, byGain).point
}

// neighbour moves a point along a few axes, by a step that is as likely to be small as large.
func (b *bayes) neighbour(point []float64, rng *rand.Rand) []float64 {
	point = slices.Clone(point)
	width := 0.4 * math.Pow(0.05, rng.Float64())
	for range 1 + int(rng.ExpFloat64()*float64(len(point))/8) {
		i := rng.IntN(len(point))
		point[i] = b.axes[i].move(point[i], width, rng)
	}
	return point
}
