package best

import (
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
)

func TestAWinnerFromOlderCodeIsDoubted(t *testing.T) {
	for old, want := range map[string]bool{"model=c": true, "model=a": false, "": false} {
		s := resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
			return resultstest.Run{Curves: map[string][]float64{"score": {float64(trial.Seed), float64(trial.Params["model"].(string)[0])}}}
		})
		s.Code = "new"
		for _, trial := range s.Trials {
			trial.Code = map[bool]string{true: "old", false: "new"}[trial.Label == old]
		}
		ranking, err := Rank(s, "")
		resultstest.Check(t, err)
		if doubts := strings.Join(ranking.Doubts(), " "); strings.Contains(doubts, "older code") != want {
			t.Errorf("with %q from old code: %q", old, doubts)
		}
	}
}
