package stats

import (
	"cmp"
	"math"
	"slices"
)

// Holm corrects p-values for their number, so that the chance of any false finding among them stays at the level.
// A NaN stands for no test: it stays, and does not count.
func Holm(ps []float64) []float64 {
	var order []int
	for i, p := range ps {
		if !math.IsNaN(p) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(ps[a], ps[b]) })
	corrected, least := slices.Clone(ps), 0.0
	for rank, i := range order {
		least = min(1, max(least, float64(len(order)-rank)*ps[i]))
		corrected[i] = least
	}
	return corrected
}

// Stars marks a p-value below 0.05, 0.01 or 0.001.
func Stars(p float64) (stars string) {
	for _, level := range []float64{0.05, 0.01, 0.001} {
		if p < level {
			stars += "*"
		}
	}
	return stars
}
