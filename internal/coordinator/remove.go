package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results/store"
)

// Remove deletes a sweep, with the results, files and checkpoints that no other sweep uses, and counts those trials.
func Remove(ctx context.Context, h home.Home, db *store.DB, sweep store.SweepRow) (trials int, err error) {
	owner, coordinated, err := h.Owner()
	if err != nil {
		return 0, err
	}
	if coordinated && sweep.State == store.SweepActive && (owner.Standing || sweep.Coordinator == owner.ID) {
		return 0, usage.Errorf("%s is running; pause or cancel it first", sweep.Name)
	}
	var untidy error
	for gone := false; !gone; {
		var detached int
		if detached, gone, err = db.Detach(sweep.Key); err != nil {
			return trials, fmt.Errorf("removing %s: %w", sweep.Name, err)
		}
		if trials += detached; untidy == nil {
			untidy = tidyOwn(ctx, h, db, owner)
		}
		if err := purge(ctx, h, db); err != nil {
			return trials, fmt.Errorf("removing %s: %w", sweep.Name, err)
		}
	}
	if untidy != nil {
		return trials, fmt.Errorf("%s is removed, but its checkpoints stay until the next run: %w", sweep.Name, untidy)
	}
	return trials, nil
}

// FinishRemoval deletes what is left of trials if Remove was killed.
func FinishRemoval(ctx context.Context, h home.Home, db *store.DB) error {
	if left, err := db.Detached(ctx); err != nil || len(left) == 0 {
		return err
	}
	owner, _, err := h.Owner()
	if err != nil {
		return err
	}
	return errors.Join(tidyOwn(ctx, h, db, owner), purge(ctx, h, db))
}

// purge removes the folders first, since the rows are the only record of them.
func purge(ctx context.Context, h home.Home, db *store.DB) error {
	folders, err := db.Detached(ctx)
	for _, folder := range folders {
		if err == nil {
			err = h.RemoveTrialFolder(folder)
		}
	}
	if err != nil {
		return err
	}
	return db.Purge(ctx)
}

// tidyOwn is Tidy, unless the store is not mounted or the checkpoints are another home's. The litter then awaits the next coordinator.
func tidyOwn(ctx context.Context, h home.Home, db *store.DB, owner home.Owner) (err error) {
	claim, err := h.Claim(ctx, db)
	if err != nil {
		return err
	}
	shelf, err := h.OpenCheckpoints(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, shelf.Close()) }()
	mark, err := shelf.Marked(ctx)
	if err != nil || mark == "" && claim.Mark != "" || !h.Owns(claim, cmp.Or(owner.Checkpoints, h.Checkpoints()), mark) {
		return err
	}
	return Tidy(ctx, db, shelf)
}
