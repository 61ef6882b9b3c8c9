package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const (
	candidates = 24
	maxGood    = 25
	// maxRest bounds the cost of a proposal, however long the history.
	maxRest = 400
)

// byParzen is the tree-structured Parzen estimator, with joint kernels. It fits one density to the best points
// and one to the rest, and proposes the draw from the first that is likeliest relative to the second.
func (b *bayes) byParzen(history []Observation, rng *rand.Rand) []float64 {
	space := slices.Clone(b.Distributions)
	for d, a := range b.axes {
		if a.ordered() {
			space[d] = Integers(1, float64(len(a.levels)))
		}
	}
	density := func(points [][]float64, observed int, ranked bool) *parzen {
		points = thin(points, rng)
		for i := range points {
			points[i] = b.axes.fill(points[i], rng)
			for d, a := range b.axes {
				if n := float64(len(a.levels)); a.ordered() {
					points[i][d] = (a.place(points[i][d])*(n-1) + 0.5) / n
				}
			}
		}
		return newParzen(space, points, observed, ranked)
	}
	best, others, failures := b.split(history, rng)
	good, rest := density(best, len(history), true), density(others, len(history), false)
	// Failures come in regions, such as a learning rate too high, so their kernels stay wide.
	failed := density(failures, wideAt, false)
	restWeight, failedWeight := math.Log(float64(len(others)+1)), math.Log(float64(len(failures)))
	winner, highest := b.axes.fill(nil, rng), math.Inf(-1)
	for range candidates {
		point := good.sample(rng)
		bad := floats.LogSumExp([]float64{restWeight + rest.logDensity(point), failedWeight + failed.logDensity(point)})
		ratio := good.logDensity(point) - bad
		for d, a := range b.axes {
			if a.ordered() {
				point[d] = a.levels[int(point[d]*float64(len(a.levels)))]
			}
		}
		if ratio > highest && b.allows(point) {
			winner, highest = point, ratio
		}
	}
	return winner
}

// split gives the best points, best first, the rest, and the failures. Pending points count among the rest,
// which keeps trials that run at the same time apart.
func (s Space) split(history []Observation, rng *rand.Rand) (best, rest, failures [][]float64) {
	known := make([]Observation, 0, len(history))
	for _, o := range history {
		switch {
		case o.Pending:
			rest = append(rest, o.Point)
		case !s.feasible(o) && !o.Stopped || o.failed():
			failures = append(failures, o.Point)
		default:
			known = append(known, o)
		}
	}
	losses := lossesOf(known, 0)
	if s.Objectives > 0 { // each proposal aims at another part of the front, by the worst of randomly weighted ranks
		clear(losses)
		for metric := range 1 + s.Objectives {
			weight := rng.ExpFloat64()
			for i, score := range byRank(lossesOf(known, metric)) {
				losses[i] = max(losses[i], weight*distuv.UnitNormal.CDF(score))
			}
		}
	}
	good := min((len(known)+9)/10, maxGood)
	var leaders []int // only a few are wanted, so the others are not sorted
	for i := range known {
		if len(leaders) < good || losses[i] < losses[leaders[good-1]] {
			at, _ := slices.BinarySearchFunc(leaders, losses[i], func(j int, loss float64) int { return cmp.Compare(losses[j], loss) })
			leaders = slices.Insert(leaders, at, i)[:min(len(leaders)+1, good)]
		}
	}
	for _, i := range leaders {
		best, known[i].Point = append(best, known[i].Point), nil
	}
	for _, o := range known {
		if o.Point != nil {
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
