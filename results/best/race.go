package best

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ablate/results/stats"
)

// firstLook is how many seeds each candidate gets before any is judged.
const firstLook = 4

// race gives candidates more and more seeds, and drops those that fall clearly behind.
//
// It looks at the results only after 4, 7, 12, 21, … seeds. Look j may be wrong with a chance of 5% × 3 ÷ ((j+2)(j+3)), which
// adds up to 5% over all looks, and shares that among all pairs. So its intervals hold whenever it stops, and whoever is then ahead.
type race struct {
	losses [][]float64 // by candidate and seed
	left   []int       // those still in, the best first
	second int         // the best of the others at the latest look; -1 if there was none
	risk   float64     // of the latest look
	spent  int         // trials
}

// run calls observe with the number of seeds that each candidate is to have. That gives their losses, or nil for one that is out.
func (r *race) run(candidates, budget int, observe func(seeds []int) ([][]float64, error)) (err error) {
	seeds := make([]int, candidates)
	for i := range seeds {
		r.left = append(r.left, i)
	}
	for look, n := 1.0, firstLook; look == 1 || len(r.left) > 1; look, n = look+1, n*7/4 {
		more := len(r.left) * (n - seeds[r.left[0]])
		if r.spent+more > budget {
			return nil
		}
		for _, i := range r.left {
			seeds[i] = n
		}
		if r.losses, err = observe(seeds); err != nil {
			return err
		}
		r.spent, r.risk = r.spent+more, (1-stats.Confidence)*3/((look+2)*(look+3))
		r.left = slices.DeleteFunc(r.left, func(i int) bool { return r.losses[i] == nil })
		slices.SortStableFunc(r.left, func(a, b int) int { return cmp.Compare(stat.Mean(r.losses[a], nil), stat.Mean(r.losses[b], nil)) })
		looked := slices.Clone(r.left)
		r.second = append(looked, -1, -1)[1]
		r.left = slices.DeleteFunc(r.left, func(i int) bool {
			return slices.ContainsFunc(looked, func(other int) bool { return r.difference(other, i).High < 0 })
		})
	}
	return nil
}

// difference is a's loss less b's, paired by seed.
func (r *race) difference(a, b int) stats.Difference {
	pairs := max(len(r.losses)*(len(r.losses)-1)/2, 1)
	return stats.IntervalAt(floats.SubTo(make([]float64, len(r.losses[a])), r.losses[a], r.losses[b]), 1-r.risk/float64(pairs))
}

// score is a candidate's mean loss.
func (r *race) score(i int) stats.Difference {
	return stats.IntervalAt(r.losses[i], 1-r.risk/float64(len(r.losses)))
}
