package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ablate/internal/home"
	"ablate/results/store"
)

// findCoordinator entrusts the sweep to the one that is running, or makes this process one.
func (r *Run) findCoordinator(ctx context.Context, sweep store.SweepRow) error {
	owner, running, err := r.Home.Owner()
	if !running || !owner.Ready {
		r.unserved = time.Time{} // its workers cannot be heard from yet
	}
	switch {
	case err != nil:
		return err
	case running && !owner.Local():
		return &home.ElsewhereError{Home: r.Home, Owner: owner}
	case running && owner.ID == r.following.ID:
		return nil
	case running:
		r.following, r.told = owner, ""
		r.Notify(fmt.Sprintf("Following the coordinator in process %d; Ctrl-C leaves the sweep running", owner.PID))
		if r.Checkpoints != "" && r.Checkpoints != owner.Checkpoints {
			r.Notify("Checkpoints go where that coordinator keeps them: " + cmp.Or(owner.Checkpoints, r.Home.Checkpoints()))
		}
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
		defer r.coordinator.scheduler.Wake()
		if r.worker == nil && r.offersSlots() {
			r.worker = r.coordinator.work()
		}
	}
	return r.DB.Update(func(tx *store.Tx) error { return tx.AssignCoordinator(sweep.Key, owner.ID) })
}

func (r *Run) offersSlots() bool { return !r.FollowOnly && !r.NoSlots }

// checkWorkers does something about a sweep that nobody can run.
func (r *Run) checkWorkers(ctx context.Context, sweep store.SweepRow) error {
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
	return r.DB.Update(func(tx *store.Tx) error { return tx.AssignCoordinator(sweep.Key, owner.ID) })
}
