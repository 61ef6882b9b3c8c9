package coordinator

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ablate/internal/checkpoints"
	"ablate/internal/usage"
	"ablate/results/store"
)

// openCheckpoints settles where checkpoints go. The home remembers a place that it was given.
func (c *Coordinator) openCheckpoints(ctx context.Context) (err error) {
	owner := &c.lock.Owner
	wanted := cmp.Or(c.Checkpoints, owner.Checkpoints, c.Home.Checkpoints())
	if folder := strings.TrimPrefix(wanted, "file://"); !strings.Contains(folder, "://") {
		if wanted, err = filepath.Abs(folder); err == nil && (c.Checkpoints != "" || owner.Checkpoints == "") {
			err = os.MkdirAll(wanted, 0o755) // but a remembered one that is missing may just not be mounted
		}
		if err != nil {
			return err
		}
	}
	if c.checkpoints, err = checkpoints.Open(ctx, wanted); err != nil {
		return err
	}
	if err = c.checkpoints.Reach(ctx); err == nil && wanted != cmp.Or(owner.Checkpoints, c.Home.Checkpoints()) {
		err = c.checkMoved(ctx, wanted)
	}
	if err != nil {
		return errors.Join(err, c.checkpoints.Close())
	}
	if owner.Checkpoints = wanted; wanted == c.Home.Checkpoints() {
		owner.Checkpoints = ""
	}
	return nil
}

// checkMoved refuses a new place that lacks the home's checkpoints: trials would take them for damaged, and start over.
func (c *Coordinator) checkMoved(ctx context.Context, to string) error {
	known, err := c.DB.ObjectsInUse(ctx, "")
	if err != nil || len(known) == 0 {
		return err
	}
	there, err := c.checkpoints.List(ctx, "")
	if err != nil || slices.ContainsFunc(there, func(key string) bool { _, found := slices.BinarySearch(known, key); return found }) {
		return err
	}
	return usage.Errorf("this home's checkpoints are in %s, and none of them is in %s; copy them there first",
		cmp.Or(c.lock.Owner.Checkpoints, c.Home.Checkpoints()), to)
}

func (c *Coordinator) checkpointsAt() string { return cmp.Or(c.self.Checkpoints, c.Home.Checkpoints()) }

func (c *Coordinator) keepTidy(ctx context.Context) {
	for more := true; more; more = sleep(ctx, time.Second, nil) {
		c.complain("removing old checkpoints", Tidy(ctx, c.DB, c.checkpoints))
	}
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
