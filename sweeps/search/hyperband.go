package search

import (
	"math"
	"slices"
	"sort"

	"ablate/sweeps"
)

// RungsFrom is first, first × eta, first × eta², and so on.
func RungsFrom(first, eta float64) (rungs []int) {
	for at := first; at < 1<<40 && len(rungs) < 100; at *= eta {
		rungs = append(rungs, int(Tidy(at)))
	}
	return slices.Compact(rungs)
}

// RungsBelow is last ÷ eta, last ÷ eta², and so on, at most count of them.
func RungsBelow(last, eta float64, count int) (rungs []int) {
	for at := last / eta; Tidy(at) >= 1 && len(rungs) < min(count, 100); at /= eta {
		rungs = append(rungs, int(Tidy(at)))
	}
	slices.Reverse(rungs)
	return slices.Compact(rungs)
}

// Rung holds the losses with which configurations have reached it, in rising order. Each configuration is judged on
// arrival, against those that got there before it, and goes on if it is among the best 1/Eta (asynchronous successive halving).
type Rung []float64

// Add enters a loss, which is +Inf for a trial that has no finite value.
func (r *Rung) Add(loss float64) {
	*r = slices.Insert(*r, sort.SearchFloat64s(*r, loss), loss)
}

// Passes says whether a configuration goes on, whose loss has been added to the rung. A tie goes on.
func (r Rung) Passes(h *sweeps.Hyperband, loss float64) bool {
	places := math.Floor(Tidy(float64(len(r))/h.Eta)) + 1
	if h.RoundUp {
		places = math.Ceil(float64(len(r)) / h.Eta)
	}
	return !math.IsInf(loss, 1) && float64(sort.SearchFloat64s(r, loss)) < places
}

// verdict says whether a configuration may still be stopped for its latest rung. A program does not say which
// report is its last, so the verdict on one that may be waits for the next report, which shows that it was not.
type verdict int

const (
	settled verdict = iota
	waiting
	restored // it may have been waiting when the searcher was rebuilt
)

// enterRung enters a trial's loss for Hyperband, and with judge stops its configuration if that has fallen behind.
func (p *Searcher) enterRung(t *trialState, loss sweeps.Point, judge bool) {
	h, best := p.sweep.Hyperband, loss.Value
	earlier := sort.Search(len(t.bestSoFar), func(i int) bool { return t.bestSoFar[i].Step >= loss.Step })
	if earlier > 0 {
		best = min(best, t.bestSoFar[earlier-1].Value)
	}
	t.step, t.bestSoFar = loss.Step, append(t.bestSoFar[:earlier], sweeps.Point{Step: loss.Step, Value: best})
	reports := len(t.bestSoFar)
	p.furthest = max(p.furthest, reports)
	if t.stopped && judge {
		return
	}
	if next := len(t.rungs); next < len(h.Rungs) && reports == h.Rungs[next] {
		judged := best
		if h.Strict && !p.byBest() {
			judged = loss.Value
		}
		p.rungs[next].Add(judged)
		if t.rungs, t.verdict = append(t.rungs, judged), restored; judge && p.passes(t.configuration) {
			t.verdict = settled
		} else if judge {
			t.verdict = waiting
		}
	}
	if t.verdict == settled {
		return
	}
	switch rung := h.Rungs[len(t.rungs)-1]; {
	case reports < rung, p.atEnd(t):
	case reports == rung && (!judge || t.steps == 0 && p.furthest == rung): // no trial is known to go further
	default:
		due := t.verdict == waiting || t.steps == 0 && p.lengths[rung]
		t.stopped, t.verdict = t.stopped || judge && due && !t.spared && !p.passes(t.configuration), settled
	}
}

func (p *Searcher) passes(c *configuration) bool {
	latest := len(c.rungs) - 1
	return p.rungs[latest].Passes(p.sweep.Hyperband, c.rungs[latest])
}

// disqualify makes a configuration that breaks a constraint the worst at its rungs. It cannot win, so it must not stop one that can.
func (p *Searcher) disqualify(c *configuration) {
	for i, loss := range c.rungs {
		at := sort.SearchFloat64s(p.rungs[i], loss)
		c.rungs[i] = math.Inf(1)
		p.rungs[i] = append(slices.Delete(p.rungs[i], at, at+1), c.rungs[i])
	}
}

// atEnd reports whether a trial is at its last report, as far as can be known. Only its final evaluation is left then.
func (p *Searcher) atEnd(t *trialState) bool {
	if t.steps > 0 {
		return t.step >= t.steps
	}
	reports := len(t.bestSoFar)
	return reports > 0 && (p.lengths[reports] || reports == p.sweep.Hyperband.Last)
}
