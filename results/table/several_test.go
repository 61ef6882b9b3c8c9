package table

import (
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/tabular"
)

func TestSeveralSweepsStandSideBySide(t *testing.T) {
	db := resultstest.Open(t)
	resultstest.Add(t, db, study, studyRun, "name=old")
	resultstest.Add(t, db, study, func(trial *results.Trial) resultstest.Run {
		run := studyRun(trial)
		run.Curves["acc"][1] += 0.03
		return run
	}, "name=new")
	s, err := results.Load(t.Context(), db, resultstest.Workloads, "old", "new", "old")
	resultstest.Check(t, err)
	resultstest.Check(t, s.Apply(t.Context(), results.View{At: "best"}))
	shows(t, table(t, s, Options{Baseline: "sweep=old"}, tabular.Terminal), "old, new", "new big 0.01 3 0.9200 ± 0.0200* +0.0300 [", "old big 0.01 3 0.8900 ± 0.0200 base")
	if rows := decode(t, table(t, s, Options{Rows: []string{"model"}}, tabular.JSON)); len(rows) != 4 || rows[3]["sweep"] != "new" || rows[3]["n"] != 6.0 {
		t.Errorf("a cell must not average over sweeps: %v", rows)
	}
}

func TestATrialOfTwoSweepsHasARowInEach(t *testing.T) {
	db := resultstest.Open(t)
	for _, name := range []string{"name=a", "name=b"} {
		resultstest.Add(t, db, "parameters: {beta: 0.5}", studyRun, name)
	}
	s, err := results.Load(t.Context(), db, resultstest.Workloads, "a", "b")
	resultstest.Check(t, err)
	if rows := decode(t, table(t, s, Options{EachSeed: true}, tabular.JSON)); len(rows) != 2 || rows[0]["n"] != 1.0 {
		t.Errorf("got %v", rows)
	}
}
