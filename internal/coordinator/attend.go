package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ablate/internal/home"
	"ablate/internal/progress"
	"ablate/internal/wait"
	"ablate/results/store"
	"ablate/sweeps/plan"
)

// Run sees one submitted sweep to its end. It coordinates the home if no other process does, and
// otherwise follows that one, and takes over if it was another Run.
type Run struct {
	Options
	Sweep      string
	Definition []byte // as it was submitted; if nil, as Attend finds it
	NoSlots    bool   // it leaves all trials to other workers
	Display    *progress.Display
	// FollowOnly is for a command that was passed on from another host. It ends with its coordinator.
	FollowOnly bool

	coordinator *Coordinator // nil in a follower
	following   home.Owner   // the coordinator last seen
	worker      *ownWorker
	unserved    time.Time     // since when no worker could take the sweep's trials
	lookTook    time.Duration // counting a million trials must not take the time of running them
	told        string        // the last reason given for waiting
	seen        [2]int64      // the sweep's key and revision when Definition was last compared
}

var errReplaced = errors.New("has been replaced by another file of the same name")

// Attend calls ended once the sweep has gone as far as it can, and returns its error. If this process is
// the coordinator, it first stays for any other sweeps that it was given. When ctx ends, trials in this
// process are checkpointed and handed back.
func (r *Run) Attend(ctx context.Context, ended func(store.SweepRow) error) (err error) {
	sweep, err := r.DB.FindSweep(ctx, r.Sweep)
	if err == nil {
		err = r.checkReplaced(ctx, sweep)
	}
	if err == nil {
		err = r.Display.Begin(ctx, r.DB, sweep)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.leave(ctx)) }()
	for over := sweep.State == store.SweepDone; !over; {
		if r.coordinator == nil {
			err = r.findCoordinator(ctx, sweep)
		}
		if err == nil {
			err = r.wait(ctx)
		}
		if err == nil {
			sweep, over, err = r.look(ctx)
		}
		if errors.Is(err, errReplaced) && r.coordinator != nil {
			r.Display.End()
			r.Notify(err.Error())
			return errors.Join(err, r.serveOthers(ctx))
		}
		if err != nil {
			return err
		}
	}
	r.Display.End()
	err = ended(sweep)
	return errors.Join(err, r.serveOthers(ctx))
}

// wait returns after a moment, or with the reason not to go on.
func (r *Run) wait(ctx context.Context) error {
	var changed <-chan struct{}
	var fatal <-chan error
	if r.coordinator != nil {
		changed, fatal = r.coordinator.scheduler.SweepsChanged, r.coordinator.fatal
	}
	select {
	case err := <-fatal:
		return err
	case <-r.worker.gone():
		return errWorkerEnded
	case <-ctx.Done():
	case <-changed:
	case <-time.After(max(400*time.Millisecond, 50*r.lookTook)):
	}
	return ctx.Err()
}

// look shows the sweep's progress, and says whether it has gone as far as it can.
func (r *Run) look(ctx context.Context) (sweep store.SweepRow, over bool, err error) {
	defer func(began time.Time) { r.lookTook = min(time.Since(began), 100*time.Millisecond) }(time.Now())
	if sweep, err = r.DB.FindSweep(ctx, r.Sweep); errors.Is(err, store.ErrNoSweep) {
		return sweep, false, fmt.Errorf("%s has been removed", r.Sweep)
	}
	if err == nil {
		err = r.checkReplaced(ctx, sweep)
	}
	if err == nil {
		err = r.Display.Show(ctx, r.DB, sweep)
	}
	if err != nil || sweep.State == store.SweepDone || sweep.State == store.SweepCancelled {
		return sweep, true, err
	}
	demand, err := r.DB.Demand(ctx, sweep.Key)
	switch {
	case err != nil || demand.Running > 0:
		r.unserved, r.told = time.Time{}, ""
	case sweep.State == store.SweepAborted:
		return sweep, true, nil
	case sweep.State == store.SweepPaused || demand.Ready == 0 && !sweep.Drawing:
		r.explain(fmt.Sprintf("Paused; waiting for `ablate resume %s`", sweep.Name))
	default:
		err = r.checkWorkers(ctx, sweep)
	}
	return sweep, false, err
}

// checkReplaced keeps another file's progress and table from being shown as this one's.
func (r *Run) checkReplaced(ctx context.Context, sweep store.SweepRow) error {
	now := [2]int64{sweep.Key, int64(sweep.Revision)}
	if now == r.seen {
		return nil
	}
	definition, _, err := r.DB.Definition(ctx, sweep.Key)
	other := ""
	if err == nil && r.Definition != nil {
		other, err = plan.Replacement(r.Definition, definition)
	}
	if other != "" {
		return fmt.Errorf("%s %w, %s. To run this one beside it, add --set name=OTHER", r.Sweep, errReplaced, other)
	}
	r.Definition, r.seen = definition, now
	return err
}

func (r *Run) explain(waiting string) {
	if waiting != r.told {
		r.Notify(waiting)
	}
	r.told = waiting
}

// serveOthers keeps a coordinator going for the sweeps that other commands have given it.
func (r *Run) serveOthers(ctx context.Context) error {
	for r.coordinator != nil {
		demands, err := r.coordinator.scheduler.Demands(ctx, 1)
		if err != nil || len(demands) == 0 {
			return err
		}
		r.explain(fmt.Sprintf("Staying to run %s, which another command started; Ctrl-C checkpoints it and leaves", demands[0].Name))
		if err := r.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) leave(ctx context.Context) error {
	r.Display.End()
	interrupted := ctx.Err() != nil
	if interrupted && r.worker != nil {
		r.Notify("Checkpointing; Ctrl-C again stops at once")
	}
	err := r.worker.stop()
	if r.coordinator == nil {
		if interrupted {
			r.Notify(fmt.Sprintf("Detached; %s stays with its coordinator", r.Sweep))
		}
		return err
	}
	// Workers that are to leave when idle have to hear of it first.
	for deadline := time.Now().Add(5 * time.Second); !interrupted && !r.coordinator.scheduler.AllToldIdle() && time.Now().Before(deadline); {
		interrupted = !wait.Sleep(ctx, 100*time.Millisecond, nil)
	}
	if err = errors.Join(err, r.coordinator.close()); interrupted {
		r.Notify("Stopped; run the same command to go on")
	}
	return err
}
