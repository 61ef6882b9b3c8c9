package search_test

import (
	"math"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
	"ablate/sweeps/search"
)

const bowlSweep = `program: x
method: bayes
metric: {name: score, goal: maximize}
parameters:
  x: {min: 0.0, max: 1.0}
  n: {min: 1, max: 5}
`

func TestImpute(t *testing.T) {
	for impute, want := range map[string]float64{"worst": math.Inf(1), "best": -3, "latest": -2, "0.5": -0.5} {
		source := sweeps.Source{Path: "s.yaml", Text: bowlSweep, Settings: []sweeps.Setting{{Key: "metric.impute", Value: impute}}}
		s, err := file.Read(sweeps.Workloads{command.Workload{}}, source)
		if err != nil {
			t.Fatal(err)
		}
		searcher := search.NewSearcher(s)
		searcher.Restore(searcher.Next()[0], "failed", []sweeps.Point{{Step: 1, Value: 1}, {Step: 2, Value: 3}, {Step: 3, Value: 2}, {Step: 4, Value: math.NaN()}})
		if got := searcher.History()[0]; got.Loss != want || got.Pending {
			t.Errorf("impute: %s gives %+v", impute, got)
		}
	}
}
