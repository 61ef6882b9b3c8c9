package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ablate/internal/home"
	"ablate/internal/progress"
	"ablate/results/store"
)

// Run sees one submitted sweep to its end. It coordinates the home if no other process does, and
// otherwise follows that one, and takes over if it was another Run.
type Run struct {
	Options
	Sweep   string
	NoSlots bool // it leaves all trials to other workers
	Display *progress.Display
	// FollowOnly is for a command that was passed on from another host. It ends with its coordinator.
	FollowOnly bool

	coordinator *Coordinator // nil in a follower
	following   home.Owner   // the coordinator last seen
	worker      *ownWorker
	unserved    time.Time // since when no worker could take the sweep's trials
	told        string    // the last reason given for waiting
}

// Attend calls ended once the sweep has gone as far as it can, and returns its error. If this process is
// the coordinator, it first stays for any other sweeps that it was given. When ctx ends, trials in this
// process are checkpointed and handed back.
func (r *Run) Attend(ctx context.Context, ended func(store.Sweep) error) (err error) {
	sweep, err := r.DB.FindSweep(ctx, r.Sweep)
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
		if err != nil {
			return err
		}
	}
	r.Display.End()
	err = ended(sweep)
	return errors.Join(err, r.serveOthers(ctx))
}

// findCoordinator entrusts the sweep to the one that is running, or makes this process one.
func (r *Run) findCoordinator(ctx context.Context, sweep store.Sweep) error {
	owner, running, err := r.Home.Owner()
	switch {
	case err != nil:
		return err
	case running && owner.ID == r.following.ID:
		return nil
	case running:
		r.following, r.told = owner, ""
		r.Notify(fmt.Sprintf("Following the coordinator in process %d; Ctrl-C leaves the sweep running", owner.PID))
		if r.Worker.Slots > 0 && r.offersSlots() && r.worker == nil {
			r.worker = r.lend()
		}
	case r.FollowOnly:
		return errors.New("the coordinator has gone; the sweep goes on when it is back")
	case r.following.Standing:
		r.explain("The coordinator is away; waiting for `ablate serve` to be started again")
		return nil
	default:
		if r.coordinator, err = start(ctx, r.Options, false); errors.Is(err, home.ErrHeld) {
			return nil
		} else if err != nil {
			return err
		}
		owner = r.coordinator.self
		defer poke(r.coordinator.lanes.wake)
		if r.worker == nil && r.offersSlots() {
			r.worker = r.coordinator.work()
		}
	}
	return r.DB.Update(func(tx *store.Tx) error { return tx.Entrust(sweep.Key, owner.ID) })
}

func (r *Run) offersSlots() bool { return !r.FollowOnly && !r.NoSlots }

// wait returns after a moment, or with the reason not to go on.
func (r *Run) wait(ctx context.Context) error {
	var changed <-chan struct{}
	var fatal <-chan error
	if r.coordinator != nil {
		changed, fatal = r.coordinator.lanes.changed, r.coordinator.fatal
	}
	select {
	case err := <-fatal:
		return err
	case <-r.worker.gone():
		return errWorkerEnded
	case <-ctx.Done():
	case <-changed:
	case <-time.After(400 * time.Millisecond):
	}
	return ctx.Err()
}

// look shows the sweep's progress, and says whether it has gone as far as it can.
func (r *Run) look(ctx context.Context) (sweep store.Sweep, over bool, err error) {
	if sweep, err = r.DB.FindSweep(ctx, r.Sweep); errors.Is(err, store.ErrNoSweep) {
		return sweep, false, fmt.Errorf("%s has been removed", r.Sweep)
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
	case sweep.State == store.SweepAborted || sweep.ChangedCode != "":
		return sweep, true, nil
	case sweep.State == store.SweepPaused || demand.Ready == 0 && !sweep.Drawing:
		r.explain(fmt.Sprintf("Paused; waiting for `ablate resume %s`", sweep.Name))
	default:
		err = r.checkWorkers(ctx, sweep)
	}
	return sweep, false, err
}

// checkWorkers does something about a sweep that nobody can run.
func (r *Run) checkWorkers(ctx context.Context, sweep store.Sweep) error {
	workers, err := r.DB.Workers(ctx)
	if err != nil {
		return err
	}
	refusal := ""
	for _, w := range workers {
		if refusal = w.Refusals[sweep.Name]; refusal == "" {
			r.unserved = time.Time{}
			return nil
		}
	}
	if r.unserved.IsZero() {
		r.unserved = time.Now()
	}
	switch {
	case time.Since(r.unserved) < 3*time.Second:
	case len(workers) == 1 && r.worker != nil:
		return fmt.Errorf("this machine cannot run %s: %s\nTo wait for other workers, add --slots 0", sweep.Name, refusal)
	case len(workers) > 0:
		r.explain("Waiting, since no worker can run its trials: " + refusal)
	case r.worker == nil && r.offersSlots():
		r.Notify("The coordinator has no worker, so this process works for it while it follows")
		r.worker = r.lend()
	case r.worker == nil:
		r.explain("Waiting for a worker: start one with `ablate worker`")
	}
	return nil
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
		demands, err := r.coordinator.demands(ctx, 1)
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
	for deadline := time.Now().Add(5 * time.Second); !interrupted && !r.coordinator.roster.allToldIdle() && time.Now().Before(deadline); {
		interrupted = !sleep(ctx, 100*time.Millisecond, nil)
	}
	if err = errors.Join(err, r.coordinator.close()); interrupted {
		r.Notify("Stopped; run the same command to go on")
	}
	return err
}

// Detach leaves the sweep to the coordinator that is running, or to the next standing one.
func (r *Run) Detach(ctx context.Context) error {
	sweep, err := r.DB.FindSweep(ctx, r.Sweep)
	if err == nil {
		err = r.Display.Begin(ctx, r.DB, sweep)
	}
	if err != nil || sweep.State == store.SweepDone {
		return err
	}
	owner, running, err := r.Home.Owner()
	if !running {
		r.Notify("No coordinator is running; the sweep starts when `ablate serve` does")
		return err
	}
	r.Notify(fmt.Sprintf("Left with the coordinator in process %d; see `ablate status`", owner.PID))
	return r.DB.Update(func(tx *store.Tx) error { return tx.Entrust(sweep.Key, owner.ID) })
}
