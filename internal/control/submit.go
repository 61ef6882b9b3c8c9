package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"ablate/internal/scheduler"
	"ablate/internal/storedcode"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/plan"
	"ablate/sweeps/snapshot"
)

// DefaultCheckpointEvery bounds the training that a crash can cost.
const DefaultCheckpointEvery = 30 * time.Second

// Submission is a plan, and what the user allows it to do to the stored sweep.
type Submission struct {
	Plan            *plan.Plan
	Workloads       sweeps.Workloads
	Replace         bool
	Rerun, Keep     bool
	CodeOf          string        // a sweep whose stored code this one is to run, in place of the project as it is now
	CheckpointEvery time.Duration // 0 keeps the stored sweep's
	Notify          func(string)
}

// Submit stores a sweep and makes it active, whether or not a coordinator is running.
func Submit(ctx context.Context, db *store.DB, s Submission) (row store.SweepRow, err error) {
	file := s.Plan.Sweep
	if err := s.Plan.Dropped(); err != nil && !s.Replace {
		return row, err
	}
	description := store.SweepRow{
		Name: file.Name, Command: file.Command, Method: file.Method, Metric: file.Metric.Name, Goal: file.Metric.Goal, Cap: file.RunCap,
	}
	var manifest []byte
	var code storedcode.Comparison
	switch {
	case file.Workload.Rules().OwnCode:
		if row, err = db.FindSweep(ctx, file.Name); err == nil || errors.Is(err, store.ErrNoSweep) {
			code, err = storedcode.Compare(ctx, db, row, file)
		}
	case s.Rerun || s.Keep:
		err = usage.Errorf("--rerun and --keep are for a sweep of your own program; %s's version is part of each trial's identity", file.Workload.Rules().Title)
	}
	if s.Plan.Data != nil && err == nil {
		description.Data, description.Synthetic = s.Plan.Data.Fingerprint(), len(s.Plan.Data.Synthetic()) > 0
		manifest, err = json.Marshal(s.Plan.Data)
	}
	if err != nil {
		return row, err
	}
	err = db.Update(func(tx *store.Tx) (err error) {
		row, err = s.store(tx, description, manifest, code)
		return err
	})
	return row, err
}

func (s Submission) store(tx *store.Tx, row store.SweepRow, manifest []byte, code storedcode.Comparison) (store.SweepRow, error) {
	file := s.Plan.Sweep
	old, err := tx.FindSweep(file.Name)
	if err != nil && !errors.Is(err, store.ErrNoSweep) {
		return row, err
	}
	oldDefinition, err := tx.Definition(old.Key)
	if err != nil {
		return row, err
	}
	before, err := tx.Work(old.Key)
	if err = cmp.Or(err, s.Plan.Stale(oldDefinition)); err != nil {
		return row, err
	}
	row.CheckpointEvery = cmp.Or(s.CheckpointEvery.Seconds(), old.CheckpointEvery, DefaultCheckpointEvery.Seconds())
	if row, err = tx.SaveSweep(row, file.Set, file.Definition(), manifest); err != nil {
		return row, err
	}
	// First of all, or a search with nothing queued would be taken for done.
	row.Drawing = file.Searching() && file.Steered()
	if err := tx.SetDrawing(row.Key, row.Drawing); err != nil {
		return row, err
	}
	if s.Rerun && old.Command {
		if _, err := tx.Restart(store.Target{Sweep: row.Key}); err != nil {
			return row, err
		}
	}
	edited := !bytes.Equal(oldDefinition, file.Definition())
	// A search that is running may have drawn more since the plan was made.
	if edited || s.Rerun || !file.Searching() {
		trials := make([]store.Planned, len(s.Plan.Trials))
		for i, trial := range s.Plan.Trials {
			trials[i] = scheduler.Planned(trial)
		}
		if err := tx.SetTrials(row, trials); err != nil {
			return row, err
		}
	}
	// The rule that stopped trials may be gone. If it is not, it stops those that never started again.
	if edited {
		if _, err := tx.RetryStopped(row.Key, file.Hyperband == nil); err != nil {
			return row, err
		}
	}
	if old.State == store.SweepAborted { // what made its trials fail may have been put right
		if _, err := tx.RetryFailed(row.Key); err != nil {
			return row, err
		}
	}
	if file.Workload.Rules().OwnCode {
		if err := s.chooseCode(tx, old, row, before, code); err != nil {
			return row, err
		}
	}
	if err := scheduler.Settle(tx, s.Workloads, row); err != nil {
		return row, err
	}
	return tx.FindSweep(row.Name)
}

// chooseCode settles which code a program's sweep runs from now on. Merely resuming keeps the stored code.
// Any other work takes the project as it is now, unless that would mix results unasked.
func (s Submission) chooseCode(tx *store.Tx, old, row store.SweepRow, before store.Work, code storedcode.Comparison) error {
	if other, err := tx.FindSweep(s.CodeOf); err == nil && other.Snapshot != "" {
		if old.Code != "" && old.Code != other.Code {
			_, err = tx.Restart(store.Target{Sweep: row.Key})
		}
		return cmp.Or(err, tx.SetCode(row.Key, store.Code{Snapshot: other.Snapshot, Fingerprint: other.Code}))
	}
	after, err := tx.Work(row.Key)
	if err != nil {
		return err
	}
	results, err := tx.HasResults(row.Key)
	if err != nil {
		return err
	}
	adds := after.Newest > before.Newest || after.Pending > before.Pending || old.State == store.SweepAborted ||
		row.Drawing && row.Cap != old.Cap && (row.Cap == 0 || old.Cap > 0 && row.Cap > old.Cap)
	// To run a sweep that has only failures, or nothing else left to do, after editing its code is to try them again.
	retries := code.Changes != nil && after.Failed > 0 && (!results || old.State == store.SweepDone)
	switch {
	case !old.Command, s.Rerun, s.Keep:
	case old.Snapshot == "" && code.Changes == nil:
	case !adds && !retries && !code.NewCommand && (old.Snapshot != "" || old.State == store.SweepDone):
		if code.Changes != nil {
			s.Notify(fmt.Sprintf("%s uses its stored code, although these have changed since: %s. --rerun starts over with them, and --keep goes on with them",
				row.Name, snapshot.Some(code.Changes)))
		} else if old.State != store.SweepDone {
			s.Notify(row.Name + " goes on with its stored code")
		}
		return nil
	case code.Changes == nil:
	case results || after.Running > 0:
		return code.Choose(row.Name)
	default: // nothing has come of the old code but failures and their files
		if _, err := tx.Restart(store.Target{Sweep: row.Key}); err != nil {
			return err
		}
	}
	if code.Changes != nil {
		if _, err := tx.RetryFailed(row.Key); err != nil {
			return err
		}
	}
	return code.Adopt(tx, row)
}
