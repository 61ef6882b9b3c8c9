package coordinator

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ablate/internal/checkpoints"
	"ablate/results/store"
)

func (c *Coordinator) keepTidy(ctx context.Context) {
	for more := true; more; more = sleep(ctx, time.Second, nil) {
		c.complain("removing old checkpoints", c.tidy(ctx))
	}
}

// tidy keeps the litter on record while the store is not mounted.
func (c *Coordinator) tidy(ctx context.Context) error {
	litter, err := c.DB.Litter(ctx, 1)
	if err != nil || len(litter) == 0 {
		return err
	}
	if err := c.checkpoints.Mounted(ctx); err != nil {
		return err
	}
	return Tidy(ctx, c.DB, c.checkpoints)
}

// Tidy removes the checkpoints that the database has let go of. It notes them in the very transaction
// that does so, so none is left behind by a crash.
func Tidy(ctx context.Context, db *store.DB, shelf *checkpoints.Store) error {
	for {
		litter, err := db.Litter(ctx, 1000)
		if err != nil || len(litter) == 0 {
			return err
		}
		for _, l := range litter {
			if err := remove(ctx, db, shelf, l); err != nil {
				return err
			}
		}
		if err := db.Update(func(tx *store.Tx) error { return tx.Cleared(litter[len(litter)-1].Seq) }); err != nil {
			return err
		}
	}
}

func remove(ctx context.Context, db *store.DB, shelf *checkpoints.Store, l store.Litter) error {
	keep, err := db.ObjectsInUse(ctx, cmp.Or(l.Object, l.Trial+"/"))
	switch {
	case err != nil || slices.Contains(keep, l.Object):
		return err
	case l.Object != "":
		return shelf.Delete(ctx, l.Object)
	}
	return shelf.Prune(ctx, l.Trial, l.Attempt, keep)
}
