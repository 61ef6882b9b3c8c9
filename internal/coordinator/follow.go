package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ablate/internal/home"
	"ablate/results/store"
)

// findCoordinator assigns the sweep to the one that is running, or makes this process one.
func (r *Run) findCoordinator(ctx context.Context, sweep store.SweepRow) error {
	owner, running, err := r.Home.Owner()
	if !running || !owner.Ready {
		r.follower.GiveWorkersTime() // its workers cannot be heard from yet
	}
	switch {
	case err != nil:
		return err
	case running && !owner.Local():
		return &home.ElsewhereError{Home: r.Home, Owner: owner}
	case running && owner.ID == r.following.ID:
		return nil
	case running:
		if r.following = owner; r.Open != "" && !owner.Open {
			r.Notify(fmt.Sprintf("--open has no effect: the coordinator in process %d was started without it", owner.PID))
		}
		r.announce(owner.PID, cmp.Or(owner.Checkpoints, r.Home.Checkpoints()))
		if r.Worker.Slots > 0 && r.offersSlots() && r.worker == nil {
			r.worker = r.workForOther()
		}
	case r.following.Standing:
		r.follower.Explain("The coordinator is away; waiting for `ablate serve` to be started again")
		return nil
	default:
		if r.coordinator, err = start(ctx, r.Options, &sweep); errors.Is(err, home.ErrHeld) {
			return nil
		} else if err != nil {
			return err
		}
		if r.worker == nil && r.offersSlots() {
			r.worker = r.coordinator.work()
		}
		return nil
	}
	return r.DB.Update(func(tx *store.Tx) error { return tx.AssignCoordinator(sweep.Key, owner.ID) })
}

func (r *Run) offersSlots() bool { return !r.remote() && !r.NoSlots }

// followRemote assigns the sweep to the coordinator on another host.
func (r *Run) followRemote(ctx context.Context, sweep store.SweepRow) error {
	if r.following.ID != "" && r.follower.Busy() { // else that may have been started again, and not know of the sweep
		return nil
	}
	c, err := r.api.Assign(ctx, sweep.Key)
	if err == nil && c.ID != r.following.ID {
		r.following.ID = c.ID
		r.announce(c.PID, c.Checkpoints)
	}
	return err
}

func (r *Run) announce(pid int, checkpoints string) {
	r.follower.Explain(fmt.Sprintf("Following the coordinator in process %d; Ctrl-C leaves the sweep running", pid))
	if r.Checkpoints != "" && r.Checkpoints != checkpoints {
		r.Notify("Checkpoints go where that coordinator keeps them: " + checkpoints)
	}
}

// Unserved implements progress.Host.
func (r *Run) Unserved(workers int, refusal string) error {
	switch {
	case r.cluster != nil && workers == 0:
		r.follower.Explain("Waiting for the workers to start")
	case workers == 1 && r.worker != nil && r.cluster == nil:
		return fmt.Errorf("this machine cannot run %s: %s\nTo wait for other workers, add --slots 0", r.follower.Name, refusal)
	case workers == 0 && r.worker != nil: // it is starting
	case workers == 0 && r.offersSlots():
		r.Notify("The coordinator has no worker, so this process works for it while it follows")
		r.worker = r.workForOther()
	default:
		return r.follower.Unserved(workers, refusal)
	}
	return nil
}

// detach leaves the sweep to the coordinator that is running, or to the next standing one.
func (r *Run) detach(ctx context.Context, sweep store.SweepRow) error {
	if sweep.State == store.SweepDone {
		return nil
	}
	c, err := r.api.Assign(ctx, sweep.Key)
	if c.ID == "" {
		r.Notify("No coordinator is running; the sweep starts when `ablate serve` does")
	} else {
		r.Notify(fmt.Sprintf("Left with the coordinator in process %d; see `ablate status`", c.PID))
	}
	return err
}
