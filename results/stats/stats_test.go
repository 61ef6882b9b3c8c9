package stats

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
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

// The p-values are SciPy 1.18's ttest_rel(row, base). SciPy has no Holm, so those are NumPy's
// maximum.accumulate(sort(p) * arange(5, 0, -1)), put back in order.
func TestSignificanceMatchesSciPy(t *testing.T) {
	base := []float64{0.92, 0.874, 0.904, 0.894, 0.895}
	rows := []struct {
		values  []float64
		p, holm float64
		stars   string
	}{
		{[]float64{0.889, 0.838, 0.873, 0.861, 0.875}, 0.00036860955791096005, 0.0014744382316438402, "**"},
		{[]float64{0.909, 0.861, 0.891, 0.88, 0.88}, 3.762570784694553e-05, 0.00018812853923472764, "***"},
		{[]float64{0.912, 0.868, 0.896, 0.89, 0.887}, 0.0010505780707892498, 0.0031517342123677495, "**"},
		{[]float64{0.915, 0.874, 0.901, 0.887, 0.889}, 0.027671268018454032, 0.055342536036908065, ""},
		{[]float64{0.922, 0.88, 0.903, 0.893, 0.898}, 0.24411044393721945, 0.24411044393721945, ""},
	}
	var ps []float64
	for _, row := range rows {
		ps = append(ps, Paired(maps.Collect(slices.All(row.values)), maps.Collect(slices.All(base))).P)
	}
	corrected := Holm(append(ps, math.NaN()))
	for i, row := range rows {
		if !(math.Abs(ps[i]/row.p-1) < 1e-9 && math.Abs(corrected[i]/row.holm-1) < 1e-9) || Stars(corrected[i]) != row.stars {
			t.Errorf("row %d: p is %v, and %v corrected", i, ps[i], corrected[i])
		}
	}
	if got := Holm([]float64{0.04, 0.03, 0.9, 0.6}); !slices.Equal(got, []float64{0.12, 0.12, 1, 1}) {
		t.Errorf("a larger p must not overtake a smaller one, or pass 1: %v", got)
	}
}

func TestDifferencesWithNoSpread(t *testing.T) {
	if same, apart := Interval([]float64{0, 0}).P, Interval([]float64{2, 2}).P; same != 1 || apart != 0 {
		t.Errorf("got %v and %v", same, apart)
	}
	for _, differences := range [][]float64{{1}, {1, math.NaN()}, {1, math.Inf(1)}} {
		if p := Interval(differences).P; !math.IsNaN(p) || Stars(p) != "" {
			t.Errorf("%v: got %v", differences, p)
		}
	}
}
