package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Student's sleep data (1908), whose paired 95% interval is 0.7001142 to 2.4598858.
func TestPairedMatchesStudentsSleepData(t *testing.T) {
	first := []float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2}
	second := []float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4}
	a, b := map[int]float64{98: 1000}, map[int]float64{99: -1000} // without partners
	for i := range first {
		a[i], b[i] = second[i], first[i]
	}
	d := Paired(a, b)
	if d.N != 10 || math.Abs(d.Mean-1.58) > 1e-12 || math.Abs(d.Low-0.7001142) > 1e-6 || math.Abs(d.High-2.4598858) > 1e-6 || !d.Clear() {
		t.Errorf("got %+v", d)
	}
}

func TestOneValueHasNoSpread(t *testing.T) {
	if s := Describe([]float64{3}); s.Mean != 3 || !math.IsNaN(s.SD) {
		t.Errorf("got %+v", s)
	}
	if d := Interval([]float64{3}); d.Clear() {
		t.Errorf("one pair gave a clear difference: %+v", d)
	}
}

func TestIntervalCoversTheTruthAsOftenAsItSays(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const runs = 4000
	missed := 0
	for range runs {
		if Interval([]float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}).Clear() {
			missed++
		}
	}
	if share := float64(missed) / runs; math.Abs(share-(1-Confidence)) > 0.012 {
		t.Errorf("%.3f of the intervals miss the true mean", share)
	}
}
