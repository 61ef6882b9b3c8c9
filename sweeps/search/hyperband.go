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

// Hyperband is asynchronous successive halving. A configuration is judged as it reaches each rung,
// against those that got there before it, and goes on if it is among the best 1/Eta of them.

// Rung holds the losses with which configurations have reached it, in rising order.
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
