package control

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ablate/internal/progress"
	"ablate/results/store"
	"ablate/sweeps/kept"
)

// Outcome implements API.
func (l *Local) Outcome(ctx context.Context, sweep store.SweepRow) error {
	db, err := l.read()
	switch {
	case err != nil:
		return err
	case sweep.State == store.SweepAborted:
		return fmt.Errorf("%s was stopped early, because %s\nPut that right and run it again, or go on with `ablate resume %[1]s`",
			sweep.Name, sweep.Reason)
	case sweep.State == store.SweepCancelled:
		return fmt.Errorf("%s was cancelled; `ablate retry %[1]s` queues its trials again", sweep.Name)
	}
	if bytes, archived, err := db.FileBytes(ctx, sweep.Key); err != nil {
		return err
	} else if bytes > 0 {
		var places []string
		if archived < bytes {
			places = append(places, kept.Dir(string(l.Home), ""))
		}
		if archived > 0 {
			places = append(places, "the checkpoint store")
		}
		l.notify(fmt.Sprintf("The trials' files (%s) are kept in %s; `ablate files TRIAL` lists or fetches them", progress.Size(bytes), strings.Join(places, " and in ")))
	}
	counts, _, err := db.Counts(ctx, sweep.Key)
	if err != nil {
		return err
	}
	if n := counts[store.Cancelled]; n > 0 {
		l.notify(fmt.Sprintf("%d trial(s) were cancelled; `ablate retry %s` queues them again", n, sweep.Name))
	}
	failures, err := db.Failures(ctx, sweep.Key, 5)
	if err != nil || len(failures) == 0 {
		return err
	}
	text := fmt.Sprintf("%d trial(s) of %s failed:", counts[store.Failed], sweep.Name)
	for i, trial := range failures {
		cause := strings.TrimSpace(trial.Error)
		if i > 0 { // only the first shows its last lines of output
			cause, _, _ = strings.Cut(cause, "\n")
		}
		text += fmt.Sprintf("\n  %s  %s: %s", trial.ID, trial.Title, strings.ReplaceAll(cause, "\n", "\n    "))
	}
	return errors.New(text + fmt.Sprintf("\n`ablate logs TRIAL` shows a trial's output, and `ablate retry %s` queues them again", sweep.Name))
}
