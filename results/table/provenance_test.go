package table

import (
	"errors"
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/results/tabular"
)

func TestATrialShowsTheCodeOfEachStepThatWasKept(t *testing.T) {
	for want, starts := range map[string][]int64{ // the steps from which attempts a, b and c went on
		"aaaaaaaa+bbbbbbbb+cccccccc": {0, 5, 9},
		"aaaaaaaa+cccccccc":          {0, 5, 5},
		"cccccccc":                   {0, 5, 0},
	} {
		db := resultstest.Open(t)
		s := resultstest.Add(t, db, "command: [train]\nparameters: {a: 1}", func(*results.Trial) resultstest.Run { return resultstest.Run{State: store.Queued} })
		trial, err := db.FindTrial(t.Context(), s.Trials[0].ID)
		resultstest.Check(t, err)
		for i, start := range starts {
			a := store.Attempt{Trial: trial.Key, ID: trial.ID, Number: i + 1, Code: strings.Repeat("abc"[i:i+1], 16)}
			resultstest.Check(t, db.Update(func(tx *store.Tx) error {
				return errors.Join(tx.Begin(a), tx.Resumed(a, store.Checkpoint{Step: start}), tx.End(a, store.Ending{Outcome: store.AttemptHandedBack, Trial: store.Queued}))
			}))
		}
		s = resultstest.Load(t, db, s.Name)
		shows(t, table(t, s, Options{Provenance: true}, tabular.Terminal), " "+want+" 3 ")
		if unasked := table(t, s, Options{}, tabular.Terminal); strings.Contains(unasked, want) != strings.Contains(want, "+") {
			t.Errorf("for %s:\n%s", want, unasked)
		}
	}
}
