package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ablate/sweeps"
)

// Startup is the number of points that an adaptive method proposes before it looks at results.
const Startup = 10

const (
	candidates = 24
	maxGood    = 25
	// maxRest bounds the cost of a proposal, however long the history.
	maxRest = 400
)

// tpe is the tree-structured Parzen estimator, with joint kernels. It fits one density to the best points
// and one to the rest, and proposes the draw from the first that is likeliest relative to the second.
type tpe struct {
	space []sweeps.Distribution
	seed  uint64
	start *sobol
}

func newTPE(space []sweeps.Distribution, seed uint64) *tpe {
	return &tpe{space, seed, newSobol(len(space), seed)}
}

func (t *tpe) Propose(n int, history []Observation) []float64 {
	if len(history) < Startup {
		return t.start.Propose(n, nil)
	}
	rng := stream(t.seed, n)
	best, others, failures := split(history)
	if len(best) == 0 {
		return random{len(t.space), t.seed}.Propose(n, nil)
	}
	good := newParzen(t.space, best, len(history), true)
	rest := newParzen(t.space, thin(others, rng), len(history), false)
	// Failures come in regions, such as a learning rate too high, so their kernels stay wide.
	failed := newParzen(t.space, thin(failures, rng), Startup, false)
	restWeight, failedWeight := math.Log(float64(len(others)+1)), math.Log(float64(len(failures)))
	var winner []float64
	highest := math.Inf(-1)
	for range candidates {
		point := good.sample(rng)
		bad := floats.LogSumExp([]float64{restWeight + rest.logDensity(point), failedWeight + failed.logDensity(point)})
		if ratio := good.logDensity(point) - bad; ratio > highest || winner == nil {
			winner, highest = point, ratio
		}
	}
	return winner
}

// split gives the best points, best first, the rest, and the failures. Pending points count among the rest,
// which keeps trials that run at the same time apart.
func split(history []Observation) (best, rest, failures [][]float64) {
	ranked := make([]*Observation, 0, len(history))
	for i := range history {
		if o := &history[i]; o.Pending {
			rest = append(rest, o.Point)
		} else if math.IsInf(o.Loss, 1) {
			failures = append(failures, o.Point)
		} else {
			ranked = append(ranked, o)
		}
	}
	slices.SortFunc(ranked, func(a, b *Observation) int {
		switch {
		case a.Stopped == b.Stopped:
			return cmp.Compare(a.Loss, b.Loss)
		case a.Stopped:
			return 1
		}
		return -1
	})
	good := min((len(ranked)+9)/10, maxGood)
	for i, o := range ranked {
		if i < good {
			best = append(best, o.Point)
		} else {
			rest = append(rest, o.Point)
		}
	}
	return best, rest, failures
}

// thin picks maxRest of the points at random, if there are more.
func thin(points [][]float64, rng *rand.Rand) [][]float64 {
	if len(points) > maxRest {
		rng.Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	}
	return points[:min(len(points), maxRest)]
}
