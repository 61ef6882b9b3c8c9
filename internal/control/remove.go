package control

import (
	"context"
	"fmt"

	"ablate/internal/cleanup"
	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results/store"
)

// Remove implements API.
func (l *Local) Remove(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return usage.Errorf("name a sweep to remove")
	}
	l.Home.MakeRoomToRemove(ctx, names)
	return l.edit(func(db *store.DB) error {
		if err := cleanup.FinishRemoval(ctx, l.Home, db); err != nil {
			l.notify("Part of a sweep that was removed earlier is still there: " + err.Error())
		}
		found, err := findSweeps(ctx, db, names)
		for _, sweep := range found {
			trials, err := Remove(ctx, l.Home, db, sweep)
			if err != nil {
				return err
			}
			l.notify(fmt.Sprintf("Removed %s, and %d trial(s) that no other sweep has", sweep.Name, trials))
		}
		return err
	})
}

// Remove deletes a sweep, with the results, files and checkpoints that no other sweep uses, and counts those trials.
func Remove(ctx context.Context, h home.Home, db *store.DB, sweep store.SweepRow) (trials int, err error) {
	owner, coordinated, err := h.Owner()
	if err != nil {
		return 0, err
	}
	if coordinated && sweep.State == store.SweepActive && (owner.Standing || sweep.Coordinator == owner.ID) {
		return 0, usage.Errorf("%s is running; pause or cancel it first", sweep.Name)
	}
	var checkpointsErr error
	for gone := false; !gone; {
		var detached int
		if detached, gone, err = db.Detach(sweep.Key); err != nil {
			return trials, fmt.Errorf("removing %s: %w", sweep.Name, err)
		}
		if trials += detached; checkpointsErr == nil {
			checkpointsErr = cleanup.OwnCheckpoints(ctx, h, db, owner)
		}
		if err := cleanup.Trials(ctx, h, db); err != nil {
			return trials, fmt.Errorf("removing %s: %w", sweep.Name, err)
		}
	}
	if checkpointsErr != nil {
		return trials, fmt.Errorf("%s is removed, but its checkpoints stay until the next run: %w", sweep.Name, checkpointsErr)
	}
	return trials, nil
}
