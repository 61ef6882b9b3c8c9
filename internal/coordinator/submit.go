package coordinator

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"ablate/activities/code"
	"ablate/activities/ledger"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps"
)

// DefaultCheckpointEvery bounds the training that a crash can cost.
const DefaultCheckpointEvery = 30 * time.Second

const codeChanged = "the code has changed: "

const codeChoice = "Undo the change and run it again, or run it with --rerun to forget its results, checkpoints and search history, " +
	"or with --keep to keep them (the table then shows which code made each row)"

// Submission is a plan, and what the user allows it to do to the stored sweep.
type Submission struct {
	Plan            *sweeps.Plan
	Replace         bool
	Rerun, Keep     bool
	CheckpointEvery time.Duration // 0 keeps the stored sweep's
}

// Submit stores a sweep and makes it active, whether or not a coordinator is running.
func Submit(db *store.DB, s Submission) (row store.Sweep, err error) {
	file := s.Plan.Sweep
	if err := s.Plan.Dropped(); err != nil && !s.Replace {
		return row, err
	}
	description := store.Sweep{
		Name: file.Name, Command: file.Command, Method: file.Method, Metric: file.Metric.Name, Goal: file.Metric.Goal, Cap: file.RunCap,
	}
	var manifest []byte
	var current ledger.Code
	switch {
	case file.Command:
		current, err = code.Take(file.Dir, &ledger.Command{Program: *file.Program})
	case s.Rerun || s.Keep:
		err = usage.Errorf("--rerun and --keep are for a sweep of your own program; the built-in trainer's version is part of each trial's identity")
	default:
		description.Data, description.Synthetic = s.Plan.Data.Fingerprint(), len(s.Plan.Data.Synthetic()) > 0
		manifest, err = json.Marshal(s.Plan.Data)
	}
	if err != nil {
		return row, err
	}
	err = db.Update(func(tx *store.Tx) (err error) {
		row, err = s.store(tx, description, manifest, current)
		return err
	})
	return row, err
}

func (s Submission) store(tx *store.Tx, row store.Sweep, manifest []byte, current ledger.Code) (store.Sweep, error) {
	file := s.Plan.Sweep
	old, err := tx.FindSweep(file.Name)
	if err != nil && !errors.Is(err, store.ErrNoSweep) {
		return row, err
	}
	oldDefinition, err := tx.Definition(old.Key)
	if err != nil {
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
		if err := tx.Forget(row.Key); err != nil {
			return row, err
		}
	}
	edited := !bytes.Equal(oldDefinition, file.Definition())
	// A search that is running may have drawn more since the plan was made.
	if edited || s.Rerun || !file.Searching() {
		trials := make([]store.Planned, len(s.Plan.Trials))
		for i, trial := range s.Plan.Trials {
			trials[i] = planned(trial)
		}
		if err := tx.SetTrials(row, trials); err != nil {
			return row, err
		}
	}
	if err := s.adoptCode(tx, old, row, current); err != nil {
		return row, err
	}
	// The rule that stopped trials may be gone. If it is not, it stops those that never started again.
	if edited {
		if _, err := tx.RetryStopped(row.Key, !file.StopsEarly()); err != nil {
			return row, err
		}
	}
	// What made those trials fail may have been put right.
	if old.State == store.SweepAborted || old.Code != current.Digest {
		if _, err := tx.RetryFailed(row.Key); err != nil {
			return row, err
		}
	}
	if err := settleSubmitted(tx, row); err != nil {
		return row, err
	}
	return tx.FindSweep(row.Name)
}

// adoptCode makes the code as it is now the sweep's, unless that would mix results unasked.
func (s Submission) adoptCode(tx *store.Tx, old, row store.Sweep, current ledger.Code) error {
	if old.Code == current.Digest {
		return nil
	}
	if old.Command && row.Command && !s.Keep {
		mixing, err := tx.HasResults(row.Key)
		if err != nil {
			return err
		}
		if mixing {
			files, err := tx.CodeFiles(old.Code)
			return cmp.Or(err, usage.Errorf("%s: %s%s\n%s", row.Name, codeChanged, code.Describe(ledger.Code{Files: files}, current), codeChoice))
		}
		if err := tx.Interrupt(row.Key); err != nil { // they would be the first results, and of the old code
			return err
		}
	}
	if row.Command {
		if err := tx.SaveCode(current.Digest, current.Files); err != nil {
			return err
		}
	}
	return tx.ExpectCode(row.Key, current.Digest)
}

// settleSubmitted finds out now whether anything is left to run, so that a finished sweep needs no coordinator.
func settleSubmitted(tx *store.Tx, row store.Sweep) error {
	if !row.Drawing {
		return tx.Settle(row.Key)
	}
	s, err := openSweep(tx, row)
	if err != nil {
		return err
	}
	return s.settle(tx)
}
