package coordinator

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"ablate/internal/checkpoints"
	"ablate/results/store"
)

// A worker that was given up on may still write checkpoints, and never get to say so. So those of the latest lost
// attempts are looked for again: when a coordinator starts and ends, and now and then between.
const (
	revisited    = 100
	revisitEvery = 600 // seconds
)

func (c *Coordinator) keepTidy(ctx context.Context) {
	for seconds := 0; seconds == 0 || sleep(ctx, time.Second, nil); seconds++ {
		c.complain("removing old checkpoints", c.tidy(ctx, seconds%revisitEvery == 0))
	}
}

// tidy keeps the litter on record while the store is not mounted.
func (c *Coordinator) tidy(ctx context.Context, revisit bool) error {
	litter, err := c.DB.Garbage(ctx, 1)
	if err == nil && len(litter) > 0 {
		if err = c.checkpoints.Mounted(ctx); err == nil {
			err = Tidy(ctx, c.DB, c.checkpoints)
		}
	}
	if err != nil || !revisit {
		return err
	}
	if err := FinishRemoval(ctx, c.Home, c.DB); err != nil {
		return err
	}
	litter, err = c.DB.GarbageOfLost(ctx, revisited)
	for _, l := range litter {
		if err == nil {
			err = remove(ctx, c.DB, c.checkpoints, l)
		}
	}
	return err
}

// Tidy removes the checkpoints that the database has let go of. It notes them in the very transaction
// that does so, so none is left behind by a crash.
func Tidy(ctx context.Context, db *store.DB, shelf *checkpoints.Store) error {
	for {
		litter, err := db.Garbage(ctx, 1000)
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

// remove looks at the store, the running attempts and the checkpoints in that order, so that none of them is
// missed on its way from being written to being recorded. A trial that was removed may be running anew.
func remove(ctx context.Context, db *store.DB, shelf *checkpoints.Store, l store.Garbage) (err error) {
	keys := []string{l.Object}
	var running []store.Attempt
	if l.Object == "" {
		if keys, err = shelf.Written(ctx, l.Trial, l.Attempt); err == nil && len(keys) > 0 {
			running, err = db.RunningAttempts(ctx)
		}
	}
	if err != nil || len(keys) == 0 {
		return err
	}
	keep, err := db.ObjectsInUse(ctx, cmp.Or(l.Object, l.Trial+"/"))
	if err != nil {
		return err
	}
	return shelf.Delete(ctx, slices.DeleteFunc(keys, func(key string) bool {
		return slices.Contains(keep, key) ||
			slices.ContainsFunc(running, func(a store.Attempt) bool { return strings.Contains(key, checkpoints.Suffix(a.Claim)) })
	})...)
}
