package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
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
	space []Distribution
	seed  uint64
	start *sobol
}

func newTPE(space []Distribution, seed uint64) *tpe {
	return &tpe{space, seed, newSobol(len(space), seed)}
}

func (t *tpe) Propose(n int, history []Observation) []float64 {
	if len(history) < Startup {
		return t.start.Propose(n, nil)
	}
	rng := stream(t.seed, n)
	best, others := split(history, rng)
	if len(best) == 0 {
		return random{len(t.space), t.seed}.Propose(n, nil)
	}
	good, rest := newParzen(t.space, best, len(history), true), newParzen(t.space, others, len(history), false)
	var winner []float64
	highest := math.Inf(-1)
	for range candidates {
		point := good.sample(rng)
		if ratio := good.logDensity(point) - rest.logDensity(point); ratio > highest || winner == nil {
			winner, highest = point, ratio
		}
	}
	return winner
}

// split gives the best points, best first, and the rest. Pending points count among the rest,
// which keeps trials that run at the same time apart.
func split(history []Observation, rng *rand.Rand) (best, rest [][]float64) {
	ranked := make([]*Observation, 0, len(history))
	for i := range history {
		if o := &history[i]; o.Pending || math.IsInf(o.Loss, 1) {
			rest = append(rest, o.Point)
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
	if len(rest) > maxRest {
		rng.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
		rest = rest[:maxRest]
	}
	return best, rest
}
