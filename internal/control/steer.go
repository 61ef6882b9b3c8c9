package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ablate/internal/storedcode"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps/file"
)

// Verb is a way to steer sweeps and trials.
type Verb string

// The verbs.
const (
	Pause  Verb = "pause"
	Resume Verb = "resume"
	Cancel Verb = "cancel"
	Retry  Verb = "retry"
)

// SteerRequest is the arguments of pause, resume, cancel and retry.
type SteerRequest struct {
	Verb   Verb
	Names  []string // of sweeps, or prefixes of trials' ids
	Within string   // the sweep in which to steer those trials; "" for all that have them
	RetryOptions
}

// Steer implements API. All names are checked before any is acted on.
func (l *Local) Steer(ctx context.Context, r SteerRequest) error {
	return l.edit(func(db *store.DB) error {
		var targets []Target
		for _, name := range r.Names {
			found, err := FindTargets(ctx, db, name, r.Within)
			if err != nil {
				return err
			}
			targets = append(targets, found...)
		}
		for _, target := range targets {
			target.RetryOptions = r.RetryOptions
			said, err := l.steer(ctx, db, r.Verb, target)
			if err != nil {
				return err
			}
			l.notify(said)
		}
		return nil
	})
}

// Target is a sweep, or one trial in it.
type Target struct {
	Sweep store.SweepRow
	Trial store.Trial // the zero value for the whole sweep
	RetryOptions
}

// RetryOptions are the flags of retry.
type RetryOptions struct {
	Fresh bool // start from the beginning, even if finished
	Keep  bool // keep the other results although the code has changed
	Rerun bool // start the whole sweep from the beginning
}

// FindTargets resolves a sweep's name, else a trial's id or prefix. A trial is a target in each sweep
// that has it, or only in the one named by within.
func FindTargets(ctx context.Context, db *store.DB, name, within string) (targets []Target, err error) {
	sweep, err := db.FindSweep(ctx, name)
	if within == "" && !errors.Is(err, store.ErrNoSweep) {
		return []Target{{Sweep: sweep}}, err
	}
	trial, err := db.FindTrial(ctx, name)
	if errors.Is(err, store.ErrNoTrial) && within == "" {
		return nil, usage.Errorf("%q is neither a stored sweep's name nor the start of a trial's id; see `ablate status`", name)
	}
	if err != nil {
		return nil, err
	}
	names, err := db.SweepsOf(ctx, trial.Key)
	if err != nil {
		return nil, err
	}
	if within != "" {
		if !slices.Contains(names, within) {
			return nil, usage.Errorf("trial %s is not in a sweep named %q", trial.ID, within)
		}
		names = []string{within}
	}
	for _, name := range names {
		if sweep, err = db.FindSweep(ctx, name); err != nil {
			return nil, err
		}
		targets = append(targets, Target{Sweep: sweep, Trial: trial})
	}
	return targets, nil
}

// retry gives the update that queues trials again. A program's then run its project as it is now.
func (l *Local) retry(ctx context.Context, db *store.DB, t Target) (func(*store.Tx, store.Target) (int, error), error) {
	queue := (*store.Tx).Retry
	if t.Fresh || t.Rerun {
		queue = (*store.Tx).Restart
	}
	if !t.Sweep.Command {
		return queue, nil
	}
	definition, _, err := db.Definition(ctx, t.Sweep.Key)
	if err != nil {
		return nil, err
	}
	file, err := file.Open(l.Workloads, string(l.Home), definition)
	if err != nil {
		return nil, err
	}
	code, err := storedcode.Compare(ctx, db, t.Sweep, file)
	return func(tx *store.Tx, target store.Target) (int, error) {
		trials, err := queue(tx, target)
		if trials == 0 || err != nil {
			return trials, err
		}
		results, err := tx.HasResults(target.Sweep)
		work, workErr := tx.Work(target.Sweep)
		if err = cmp.Or(err, workErr); err == nil && code.Changes != nil && !t.Keep && (results || work.Running > 0) {
			err = code.Choose(t.Sweep.Name)
		}
		return trials, cmp.Or(err, code.Adopt(tx, t.Sweep))
	}, err
}

// steer says what it did.
func (l *Local) steer(ctx context.Context, db *store.DB, verb Verb, t Target) (string, error) {
	if t.Rerun {
		t.Trial = store.Trial{}
	}
	apply, done, needs := (*store.Tx).Pause, "paused", "queued or running"
	switch verb {
	case Resume:
		apply, done = (*store.Tx).Resume, "resumed"
	case Cancel:
		apply, done = (*store.Tx).Cancel, "cancelled"
	case Retry:
		done, needs = "queued again", "failed or cancelled; --fresh runs a finished one again"
		var err error
		if apply, err = l.retry(ctx, db, t); err != nil {
			return "", err
		}
	}
	owner, coordinated, err := l.Home.Owner()
	if err != nil {
		return "", err
	}
	var trials int
	var after store.SweepRow
	starts := verb == Resume || verb == Retry
	err = db.Update(func(tx *store.Tx) (err error) {
		if trials, err = apply(tx, store.Target{Sweep: t.Sweep.Key, Trial: t.Trial.Key}); err == nil && starts && coordinated {
			err = tx.AssignCoordinator(t.Sweep.Key, owner.ID)
		}
		if err == nil {
			after, err = tx.FindSweep(t.Sweep.Name)
		}
		return err
	})
	said := fmt.Sprintf("%s: %d trial(s) %s", t.Sweep.Name, trials, done)
	switch {
	case t.Trial.Key != 0 && trials == 0:
		return fmt.Sprintf("%s: trial %s is not %s", t.Sweep.Name, t.Trial.ID, needs), err
	case t.Trial.Key != 0:
		said = fmt.Sprintf("%s: trial %s %s", t.Sweep.Name, t.Trial.ID, done)
	case trials == 0 && after.State == t.Sweep.State:
		return fmt.Sprintf("%s: no trial is %s", t.Sweep.Name, needs), err
	}
	if starts && after.State == store.SweepPaused {
		said += "; the sweep itself is paused"
	} else if starts && !coordinated {
		said += "; no coordinator is running, so go on with `ablate run` or `ablate serve`"
	}
	return said, err
}
