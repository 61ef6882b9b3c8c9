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

func TestATrialThatBreaksAConstraintStopsNoOther(t *testing.T) {
	s, err := file.Read(sweeps.Workloads{command.Workload{}}, sweeps.Source{Path: "s.yaml",
		Text: bowlSweep + "constraints: ['size<10']\nearly_terminate: {type: hyperband, min_iter: 1}"})
	if err != nil {
		t.Fatal(err)
	}
	for size, want := range map[float64]bool{5: true, 50: false} {
		searcher := search.NewSearcher(s)
		first := searcher.Next()[0]
		searcher.Restore(first, "done", []sweeps.Point{{Step: 1, Value: 9}, {Step: 2, Value: 9}})
		searcher.ReportOthers(first.ID, map[string][]sweeps.Point{"size": {{Step: 2, Value: size}}})
		if stop := searcher.Report(searcher.Next()[0].ID, []sweeps.Point{{Step: 1, Value: 1}}); stop != want {
			t.Errorf("behind a trial of size %g, stopped is %v", size, stop)
		}
	}
}
