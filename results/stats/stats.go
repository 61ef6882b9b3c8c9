// Package stats summarises repeated measurements and compares them.
package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Confidence is the level of every interval.
const Confidence = 0.95

// Sample summarises repeated measurements. Mean is NaN without values, and SD,
// the sample standard deviation, is NaN with fewer than two.
type Sample struct {
	N        int
	Mean, SD float64
}

// Describe summarises values.
func Describe(values []float64) Sample {
	switch len(values) {
	case 0:
		return Sample{0, math.NaN(), math.NaN()}
	case 1:
		return Sample{1, values[0], math.NaN()}
	}
	mean, variance := stat.MeanVariance(values, nil)
	return Sample{len(values), mean, math.Sqrt(max(variance, 0))}
}

// Difference is a mean difference over N pairs, with its confidence interval.
// Low, High and P are NaN with fewer than two pairs.
type Difference struct {
	N               int
	Mean, Low, High float64
	P               float64 // of the two-sided t-test
}

// Clear reports whether the interval exists and leaves out zero.
func (d Difference) Clear() bool { return d.Low > 0 || d.High < 0 }

// Interval gives Student's t interval for the mean of independent differences.
func Interval(differences []float64) Difference { return IntervalAt(differences, Confidence) }

// IntervalAt is Interval at another level of confidence.
func IntervalAt(differences []float64, confidence float64) Difference {
	s := Describe(differences)
	if s.N < 2 {
		return Difference{s.N, s.Mean, math.NaN(), math.NaN(), math.NaN()}
	}
	t, standardError := distuv.StudentsT{Sigma: 1, Nu: float64(s.N - 1)}, s.SD/math.Sqrt(float64(s.N))
	margin, p := t.Quantile((1+confidence)/2)*standardError, 1.0
	if !Finite(s.Mean) || !Finite(s.SD) {
		p = math.NaN()
	} else if s.Mean != 0 {
		p = 2 * t.Survival(math.Abs(s.Mean)/standardError)
	}
	return Difference{s.N, s.Mean, s.Mean - margin, s.Mean + margin, p}
}

// Paired gives a - b over the keys, usually seeds, that both have.
func Paired[K cmp.Ordered](a, b map[K]float64) Difference {
	var differences []float64
	for _, key := range slices.Sorted(maps.Keys(a)) { // sorted, so that the sum rounds the same each time
		if base, ok := b[key]; ok {
			differences = append(differences, a[key]-base)
		}
	}
	return Interval(differences)
}

// Finite reports whether v is neither NaN nor infinite.
func Finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
