package cleanup

import (
	"cmp"
	"context"
	"errors"

	"ablate/internal/home"
	"ablate/results/store"
)

// FinishRemoval deletes what is left of trials if Remove was killed.
func FinishRemoval(ctx context.Context, h home.Home, db *store.DB) error {
	if left, err := db.Detached(ctx); err != nil || len(left) == 0 {
		return err
	}
	owner, _, err := h.Owner()
	if err != nil {
		return err
	}
	return errors.Join(OwnCheckpoints(ctx, h, db, owner), Trials(ctx, h, db))
}

// Trials deletes the trials that Detach took out of their sweeps. The folders go first, since the rows are the only record of them.
func Trials(ctx context.Context, h home.Home, db *store.DB) error {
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

// OwnCheckpoints calls Checkpoints without a coordinator. It leaves a store alone that is not mounted, or is another home's.
func OwnCheckpoints(ctx context.Context, h home.Home, db *store.DB, owner home.Owner) (err error) {
	claim, err := h.Claim(ctx, db)
	if err != nil {
		return err
	}
	objects, err := h.OpenCheckpoints(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, objects.Close()) }()
	mark, err := objects.Marked(ctx)
	if err != nil || mark == "" && claim.Mark != "" || !h.Owns(claim, cmp.Or(owner.Checkpoints, h.Checkpoints()), mark) {
		return err
	}
	return Checkpoints(ctx, db, objects)
}
