package progress

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ablate/results/store"
	"ablate/sweeps/plan"
)

// ErrReplaced keeps another file's progress and table from being shown as this one's.
var ErrReplaced = errors.New("has been replaced by another file of the same name")

// Follower shows one sweep's progress until it has gone as far as it can.
type Follower struct {
	*Display
	Read       func(context.Context, Query) (Update, error)
	Name       string
	Definition []byte // as it was submitted

	last     Update
	unserved time.Time // since when no worker could take the sweep's trials
	told     string    // the last reason given for waiting
}

// Host is the process in which a Follower runs.
type Host interface {
	// Wait sees to it that the sweep has a coordinator, and returns after about that time.
	Wait(ctx context.Context, sweep store.SweepRow, pause time.Duration) error
	// Unserved is called while none of so many workers can run the sweep. refusal is why one cannot.
	Unserved(workers int, refusal string) error
}

// Begin introduces the sweep. Attempts that ended before are not shown.
func (f *Follower) Begin(ctx context.Context) (store.SweepRow, error) {
	err := f.update(ctx, -1, true)
	if err == nil {
		f.begin(*f.last.Snapshot)
	}
	return f.last.SweepRow, err
}

// Follow comes after Begin, and returns the sweep as it ended.
func (f *Follower) Follow(ctx context.Context, host Host) (_ store.SweepRow, err error) {
	defer f.End()
	var took time.Duration
	for over := f.last.State == store.SweepDone; !over && err == nil; {
		// Looking at a million trials must not take the time of running them.
		if err = host.Wait(ctx, f.last.SweepRow, max(400*time.Millisecond, 50*took)); err == nil {
			began := time.Now()
			over, err = f.look(ctx, host)
			took = min(time.Since(began), 100*time.Millisecond)
		}
	}
	return f.last.SweepRow, err
}

func (f *Follower) update(ctx context.Context, after int64, count bool) (err error) {
	f.last, err = f.Read(ctx, Query{Sweep: f.Name, After: after, Revision: f.last.Revision, Count: count})
	if errors.Is(err, store.ErrNoSweep) {
		return fmt.Errorf("%s has been removed", f.Name)
	}
	if err != nil || f.last.Definition == nil {
		return err
	}
	other, err := plan.Replacement(f.Definition, f.last.Definition)
	if other != "" {
		return fmt.Errorf("%s %w, %s. To run this one beside it, add --set name=OTHER", f.Name, ErrReplaced, other)
	}
	f.Definition = f.last.Definition
	return err
}

func (f *Follower) look(ctx context.Context, host Host) (over bool, err error) {
	if err := f.update(ctx, f.last.Ending, f.due()); err != nil {
		return true, err
	}
	u := f.last
	if u.Snapshot != nil {
		f.show(*u.Snapshot, u.Ended)
	}
	switch {
	case u.State == store.SweepDone || u.State == store.SweepCancelled:
		return true, nil
	case u.Running > 0:
		f.unserved, f.told = time.Time{}, ""
	case u.State == store.SweepAborted:
		return true, nil
	case u.State == store.SweepPaused || u.Ready == 0 && !u.Drawing:
		f.Explain(fmt.Sprintf("Paused; waiting for `ablate resume %s`", f.Name))
	default:
		err = f.checkWorkers(host)
	}
	return false, err
}

// checkWorkers tells the host once no worker has been able to run the sweep for three seconds.
func (f *Follower) checkWorkers(host Host) error {
	refusal := ""
	for _, w := range f.last.Workers {
		if refusal = w.Refusals[f.Name]; refusal == "" {
			f.GiveWorkersTime()
			return nil
		}
	}
	if f.unserved.IsZero() {
		f.unserved = time.Now()
	}
	if time.Since(f.unserved) < 3*time.Second {
		return nil
	}
	return host.Unserved(len(f.last.Workers), refusal)
}

// GiveWorkersTime starts those three seconds again.
func (f *Follower) GiveWorkersTime() { f.unserved = time.Time{} }

// Unserved is a Host's answer if it can only wait.
func (f *Follower) Unserved(workers int, refusal string) error {
	if workers > 0 {
		f.Explain("Waiting, since no worker can run its trials: " + refusal)
	} else {
		f.Explain("Waiting for a worker: start one with `ablate worker`")
	}
	return nil
}

// Explain gives a reason for waiting, unless it was the last one given.
func (f *Follower) Explain(waiting string) {
	if waiting != f.told {
		f.Notify(waiting)
	}
	f.told = waiting
}

// Busy reports whether a trial was running at the last look.
func (f *Follower) Busy() bool { return f.last.Running > 0 }
