package search

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"ablate/sweeps/search/gp"
)

// improvement is what a trial is expected to add to the volume that the best results dominate, times its chance of meeting
// the constraints. With one objective, that volume is just how far the best loss has come down.
type improvement struct {
	axes       axes
	learning   bool        // there are results of an earlier sweep and of this one, which one more axis tells apart
	first      bool        // this sweep has no result yet that meets the constraints
	objectives []*gp.Model // each on a scale of its own
	limits     []limit
	open       *region     // what no result dominates; nil while none meets the constraints
	leaders    [][]float64 // the points around which to look
}

// mostTuned is the number of points on which a kernel is tuned.
const mostTuned = 100

// limit is a constraint, which holds where its model is below the bound.
type limit struct {
	*gp.Model
	bound float64
}

func newImprovement(b *bayes, history []Observation, rng *rand.Rand) *improvement {
	known := slices.DeleteFunc(slices.Clone(history), func(o Observation) bool { return o.Pending })
	e := &improvement{axes: b.axes, learning: known[0].Earlier && !known[len(known)-1].Earlier}
	nominal := b.axes.nominal()
	if e.learning {
		nominal = append(nominal, true)
	}
	rng.Shuffle(len(known), func(i, j int) { known[i], known[j] = known[j], known[i] }) // the kernel is tuned on the first
	for metric := range 1 + b.Objectives + b.Constraints {
		var points [][]float64
		var values []float64
		var bound float64
		// An earlier sweep's losses are scaled by themselves, since it may have trained for less time or on other data.
		for _, earlier := range []bool{false, true} {
			some := slices.DeleteFunc(slices.Clone(known), func(o Observation) bool {
				return math.IsNaN(o.metric(metric)) || earlier != (o.Earlier && metric <= b.Objectives)
			})
			for _, o := range some {
				points = append(points, e.place(o.Point, o.Earlier))
			}
			switch losses := lossesOf(some, metric); {
			case len(some) == 0:
			case metric > b.Objectives:
				values = byRank(append(losses, math.SmallestNonzeroFloat64))
				values, bound = values[:len(some)], values[len(some)]
			case b.Objectives > 0: // ranks would hide how much of one objective buys how much of another
				values = append(values, standardised(losses)...)
			default:
				values = append(values, halfRanked(losses)...)
			}
		}
		model := gp.Fit(points, values, nominal, mostTuned)
		for _, o := range history {
			if o.Pending {
				model.Believe(e.place(o.Point, false))
			}
		}
		if metric <= b.Objectives {
			e.objectives = append(e.objectives, model)
		} else {
			e.limits = append(e.limits, limit{model, bound})
		}
	}
	e.findBest(b.Space, history)
	return e
}

func (e *improvement) place(point []float64, earlier bool) []float64 {
	switch placed := e.axes.place(point); {
	case e.learning && earlier:
		return append(placed, 1)
	case e.learning:
		return append(placed, 0)
	default:
		return placed
	}
}

// findBest judges the points by their fitted losses, so that a lucky one does not set the bar. Running ones count too,
// which keeps the next trial away from them.
func (e *improvement) findBest(space Space, history []Observation) {
	type fitted struct {
		point, losses []float64
		behind        int // the points that dominate it
	}
	var all []fitted
	var reached, feasible [][]float64
	for _, o := range history {
		f, placed := fitted{point: o.Point}, e.place(o.Point, false)
		for _, model := range e.objectives {
			f.losses = append(f.losses, model.Mean(placed))
		}
		if o.Pending && e.chance(placed) < 0.5 || !o.Pending && !space.feasible(o) {
			f.behind = len(history)
		} else if feasible = append(feasible, f.losses); !o.Earlier {
			reached = append(reached, f.losses)
		}
		all = append(all, f)
	}
	var losses [][]float64
	for i, f := range all {
		losses = append(losses, f.losses)
		for _, other := range feasible {
			if Dominates(other, f.losses) {
				all[i].behind++
			}
		}
	}
	slices.SortStableFunc(all, func(a, b fitted) int { return a.behind - b.behind })
	for i, f := range all {
		if i < 5 || f.behind == 0 {
			e.leaders = append(e.leaders, f.point)
		}
	}
	// Until this sweep has a result, to repeat an earlier sweep's best is a gain.
	if e.first = reached == nil; e.first && feasible != nil {
		reached = [][]float64{slices.MaxFunc(feasible, slices.Compare)}
	}
	if reached != nil {
		e.open = newRegion(reached, losses)
	}
}

func (e *improvement) chance(placed []float64) float64 {
	chance := 1.0
	for _, l := range e.limits {
		mean, deviation := l.Predict(placed)
		chance *= distuv.UnitNormal.CDF((l.bound - mean) / deviation)
	}
	return chance
}

func (e *improvement) at(point []float64) float64 {
	placed := e.place(point, false)
	if e.open == nil {
		return e.chance(placed)
	}
	// Where the doubt is already below the noise, another trial teaches little (Huang et al. 2006).
	// Without this, a search would go on trying all but the same point.
	worth := 1.0
	gain := e.open.expected(func(objective int) (mean, deviation float64) {
		model := e.objectives[objective]
		mean, deviation = model.Predict(placed)
		worth = min(worth, 1-model.Noise()/math.Hypot(deviation, model.Noise()))
		return mean, deviation
	})
	if !e.first {
		gain *= worth
	}
	return gain * e.chance(placed)
}

// lossesOf gives one metric's losses. A trial that was stopped counts as no better than the median of those that ran to their end.
func lossesOf(known []Observation, metric int) []float64 {
	losses, finished := make([]float64, len(known)), make([]float64, 0, len(known))
	for i, o := range known {
		if losses[i] = o.metric(metric); math.IsNaN(losses[i]) {
			losses[i] = math.Inf(1)
		}
		if !o.Stopped && !o.failed() {
			finished = append(finished, o.Loss)
		}
	}
	if metric == 0 && len(finished) > 0 && slices.ContainsFunc(known, func(o Observation) bool { return o.Stopped }) {
		slices.Sort(finished)
		for i, o := range known {
			if o.Stopped {
				losses[i] = max(losses[i], finished[len(finished)/2])
			}
		}
	}
	return losses
}

// halfRanked keeps the better half of the losses in proportion, and replaces the worse half by its ranks (Song et al. 2024).
func halfRanked(losses []float64) []float64 {
	scores, standard := byRank(losses), standardised(losses)
	median := slices.Sorted(slices.Values(standard))[len(standard)/2]
	squares, better := 0.0, 0.0
	for _, loss := range standard {
		if loss < median {
			squares, better = squares+(median-loss)*(median-loss), better+1
		}
	}
	for i, loss := range standard {
		if loss < median {
			scores[i] = (loss - median) / math.Sqrt(squares/better)
		}
	}
	return scores
}

// byRank replaces losses by the normal quantiles of their ranks, so that no outlier bends the model. Equal losses stay equal.
func byRank(losses []float64) []float64 {
	sorted, scores := slices.Sorted(slices.Values(losses)), make([]float64, len(losses))
	for i, loss := range losses {
		below, _ := slices.BinarySearch(sorted, loss)
		upTo, _ := slices.BinarySearchFunc(sorted, loss, func(a, b float64) int { return cmp.Or(cmp.Compare(a, b), -1) })
		scores[i] = distuv.UnitNormal.Quantile(float64(below+upTo) / float64(2*len(losses)))
	}
	return scores
}

// standardised gives losses a mean of 0 and a deviation of 1, after it has pulled in those that are far worse than the rest.
func standardised(losses []float64) []float64 { return scaled(capped(losses, fence(losses))) }

// scaled gives values a mean of 0 and a deviation of 1, in place.
func scaled(scores []float64) []float64 {
	mean, deviation := stat.PopMeanStdDev(scores, nil)
	for i := range scores {
		if scores[i] = (scores[i] - mean) / deviation; math.IsNaN(scores[i]) || math.IsInf(scores[i], 0) {
			scores[i] = 0
		}
	}
	return scores
}

// fence is the worst of the losses that are finite, or Tukey's outer fence if that is lower.
func fence(losses []float64) float64 {
	finite := slices.DeleteFunc(slices.Sorted(slices.Values(losses)), func(loss float64) bool { return math.IsInf(loss, 0) })
	n := len(finite)
	if n == 0 {
		return 0
	}
	if low, high := finite[n/4], finite[3*n/4]; high > low {
		return min(finite[n-1], high+3*(high-low))
	}
	return finite[n-1]
}

func capped(losses []float64, most float64) []float64 {
	losses = slices.Clone(losses)
	for i, loss := range losses {
		losses[i] = min(loss, most)
	}
	return losses
}
