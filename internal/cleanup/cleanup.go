// Package cleanup deletes the checkpoints and folders that the database has let go of.
package cleanup

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"ablate/internal/checkpoints"
	"ablate/internal/home"
	"ablate/results/store"
)

// A worker that was given up on may still write checkpoints, and never get to say so. So those of the latest lost
// attempts are looked for again: when a coordinator starts and ends, and now and then between.
const revisited = 100

// Pass is a coordinator's round of clean-up. A thorough one also looks for what lost attempts and killed removals left.
// While the store is not mounted, the garbage stays on record.
func Pass(ctx context.Context, h home.Home, db *store.DB, objects *checkpoints.Store, thorough bool) error {
	garbage, err := db.Garbage(ctx, 1)
	if err == nil && len(garbage) > 0 {
		if err = objects.Mounted(ctx); err == nil {
			err = Checkpoints(ctx, db, objects)
		}
	}
	if err != nil || !thorough {
		return err
	}
	if err := FinishRemoval(ctx, h, db); err != nil {
		return err
	}
	garbage, err = db.GarbageOfLost(ctx, revisited)
	for _, l := range garbage {
		if err == nil {
			err = Remove(ctx, db, objects, l)
		}
	}
	return err
}

// Checkpoints removes the checkpoints that the database has let go of. The transaction that lets go of one also
// records it as garbage, so a crash leaves none behind.
func Checkpoints(ctx context.Context, db *store.DB, objects *checkpoints.Store) error {
	for {
		garbage, err := db.Garbage(ctx, 1000)
		if err != nil || len(garbage) == 0 {
			return err
		}
		for _, l := range garbage {
			if err := Remove(ctx, db, objects, l); err != nil {
				return err
			}
		}
		if err := db.Update(func(tx *store.Tx) error { return tx.Cleared(garbage[len(garbage)-1].Seq) }); err != nil {
			return err
		}
	}
}

// Remove deletes one item of garbage. It looks at the store, the running attempts and the checkpoints in that order, so that none of them is
// missed on its way from being written to being recorded. A trial that was removed may be running anew.
func Remove(ctx context.Context, db *store.DB, objects *checkpoints.Store, l store.Garbage) (err error) {
	keys := []string{l.Object}
	var running []store.Attempt
	if l.Object == "" {
		if keys, err = objects.Written(ctx, l.Trial, l.Attempt); err == nil && len(keys) > 0 {
			running, err = db.RunningAttempts(ctx)
		}
	}
	if err != nil || len(keys) == 0 {
		return err
	}
	if stopped, found, err := db.LastStopped(ctx, l.Trial); err != nil {
		return err
	} else if found {
		keys = slices.DeleteFunc(keys, func(key string) bool {
			return strings.HasPrefix(key, checkpoints.FilesKey(l.Trial, stopped.Number, stopped.Claim))
		})
	}
	keep, err := db.ObjectsInUse(ctx, cmp.Or(l.Object, l.Trial+"/"))
	if err != nil {
		return err
	}
	return objects.Delete(ctx, slices.DeleteFunc(keys, func(key string) bool {
		return slices.Contains(keep, key) ||
			slices.ContainsFunc(running, func(a store.Attempt) bool { return strings.Contains(key, checkpoints.Suffix(a.Claim)) })
	})...)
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
