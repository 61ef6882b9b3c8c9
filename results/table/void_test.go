package table

import (
	"strings"
	"testing"

	"ablate/results/resultstest"
	"ablate/results/tabular"
)

func TestAVoidTrialIsMarkedAndNotRanked(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	for _, trial := range s.Trials {
		if trial.Params["model"] == "big" && trial.Params["lr"] == 0.01 && trial.Seed == 2 {
			trial.Void = "blew up"
		}
	}
	output := table(t, s, Options{Sort: []string{"acc"}}, tabular.Terminal)
	shows(t, output, "0.8400‡", "0.7400 ± 0.0200*", "‡ marks a trial that blew up")
	if strings.Index(output, "0.8400‡") < strings.Index(output, "0.52") {
		t.Errorf("the void row is not last:\n%s", output)
	}
	rows := decode(t, table(t, s, Options{Sort: []string{"acc"}}, tabular.JSON))
	if !near(rows[0]["acc"], 0.74) || !near(rows[3]["void"], 1) {
		t.Errorf("got %v", rows)
	}
}

func TestARowThatBreaksAConstraintIsMarkedAndNotRanked(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study+"constraints: ['loss>-0.8']", studyRun)
	output := table(t, s, Options{}, tabular.Terminal)
	shows(t, output, "0.7400 ± 0.0200*", "A row is feasible if loss>-0.8.")
	rows := decode(t, table(t, s, Options{}, tabular.JSON))
	if rows[0]["feasible"] != true || rows[3]["feasible"] != false || !near(rows[3]["acc"], 0.84) || strings.Count(output, "*") != 3 {
		t.Errorf("got %v:\n%s", rows, output)
	}
}
