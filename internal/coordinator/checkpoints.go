package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/checkpoints"
	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results/store"
)

// separate gives a home that was copied its own checkpoints at once, though it may have no trial left to run:
// until then, the original may delete them. What keeps it from that is left for a coordinator to report.
func (o Options) separate(ctx context.Context) {
	claim, err := o.Home.Claim(ctx, o.DB)
	if err != nil || !claim.Inherited && !claim.Earlier {
		return
	}
	if known, _ := o.DB.ObjectsInUse(ctx, ""); len(known) == 0 {
		return
	}
	lock, err := o.Home.Acquire(false)
	if err != nil {
		return
	}
	if c := (&Coordinator{Options: o, lock: lock}); c.openCheckpoints(ctx) == nil {
		_ = c.checkpoints.Close()
	}
	_ = lock.Release()
}

// openCheckpoints settles where checkpoints go, and marks the place. The home remembers one that it was given.
func (c *Coordinator) openCheckpoints(ctx context.Context) (err error) {
	owner := &c.lock.Owner
	wanted := cmp.Or(c.Checkpoints, owner.Checkpoints, c.Home.Checkpoints())
	if folder := strings.TrimPrefix(wanted, "file://"); !strings.Contains(folder, "://") {
		if wanted, err = filepath.Abs(folder); err != nil {
			return err
		}
	}
	gone := c.CheckpointsGone || owner.CheckpointsDeleted && wanted == c.Home.Checkpoints() && owner.Checkpoints == ""
	if gone || c.Checkpoints != "" { // a remembered one that is missing may just not be mounted
		if err := makeFolder(wanted); err != nil {
			return err
		}
	}
	if err := reach(ctx, wanted); err != nil {
		return err
	}
	if err := c.claimFolder(ctx, wanted, gone); err != nil {
		return err
	}
	if owner.Checkpoints = wanted; wanted == c.Home.Checkpoints() {
		owner.Checkpoints = ""
	}
	owner.Mark, owner.CheckpointsDeleted = owner.ID, false
	return c.lock.Publish()
}

// makeFolder does nothing for a URL.
func makeFolder(location string) error {
	if !filepath.IsAbs(location) {
		return nil
	}
	err := os.MkdirAll(location, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return usage.Errorf("%s goes through a link to a folder that is missing: mount or make that folder, or remove the link", location)
	}
	return err
}

func reach(ctx context.Context, location string) error {
	objects, err := checkpoints.Open(ctx, location)
	if err != nil {
		return err
	}
	if err = objects.Reach(ctx); errors.Is(err, fs.ErrNotExist) {
		err = usage.Errorf("%w\nMount it. %s", err, goneChoice)
	}
	return errors.Join(err, objects.Close())
}

// claimFolder opens the home's folder in a store. If the one that it used is not its alone, it moves to a new one.
func (c *Coordinator) claimFolder(ctx context.Context, place string, gone bool) (err error) {
	claim, err := c.Home.Claim(ctx, c.DB)
	if err != nil {
		return err
	}
	before := checkpoints.Within(place, claim.Folder)
	old, err := checkpoints.Open(ctx, before)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, old.Close()) }()
	mark, err := old.Marked(ctx)
	if err != nil {
		return err
	}
	var known []string
	owns := c.Home.Owns(claim, place, mark)
	if !owns || !claim.Marked(mark) || claim.Earlier {
		if known, err = c.DB.ObjectsInUse(ctx, ""); err == nil && !gone {
			err = c.checkHeld(ctx, old, place, claim, mark, known)
		}
		if err != nil {
			return err
		}
		old.Protect(known)
	}
	if !owns {
		claim.Folder = c.Home.NewFolder(claim)
	}
	c.checkpointsAt = checkpoints.Within(place, claim.Folder)
	if err := makeFolder(c.checkpointsAt); err != nil {
		return err
	}
	if c.checkpoints, err = checkpoints.Open(ctx, c.checkpointsAt); err != nil {
		return err
	}
	id := c.lock.Owner.ID
	if !owns {
		if len(known) > 0 && !gone {
			c.Notify(fmt.Sprintf("Another home may use the checkpoints in %s, so this one takes its own copies, in %s. If none does, delete the old ones.", before, c.checkpointsAt))
		}
		if err := errors.Join(c.checkpoints.Take(ctx, old, known), c.checkpoints.Mark(ctx, id)); err != nil {
			return err
		}
		mark = id
	}
	claim.Mark, claim.PreviousMark = id, mark
	if err := c.DB.Update(func(tx *store.Tx) error { return tx.ClaimCheckpoints(claim.CheckpointClaim) }); err != nil {
		return err
	}
	return c.checkpoints.Mark(ctx, id)
}

const goneChoice = "If the checkpoints are gone for good, add --checkpoints-gone: unfinished trials then start over"

// checkHeld refuses a place that shows no sign of the home: trials would take their checkpoints for damaged, and start over.
// Any mark will do where the home has been before, since a copy of it may have marked the place since.
func (c *Coordinator) checkHeld(ctx context.Context, objects *checkpoints.Store, place string, claim home.Claim, mark string, known []string) error {
	before := cmp.Or(c.lock.Owner.Checkpoints, c.Home.Checkpoints())
	if len(known) == 0 || claim.Marked(mark) || mark != "" && (before == place || claim.Folder != "") {
		return nil
	}
	there, err := objects.List(ctx, "")
	if err != nil || slices.ContainsFunc(there, func(key string) bool { _, found := slices.BinarySearch(known, key); return found }) {
		return err
	}
	if before != place {
		return usage.Errorf("this home's checkpoints are in %s, and none of them is in %s; copy them there first\n%s",
			checkpoints.Within(before, claim.Folder), checkpoints.Within(place, claim.Folder), goneChoice)
	}
	return usage.Errorf("none of this home's checkpoints is in %s; is its storage mounted?\n%s", place, goneChoice)
}
