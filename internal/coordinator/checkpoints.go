package coordinator

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ablate/internal/checkpoints"
	"ablate/internal/usage"
)

// openCheckpoints settles where checkpoints go. The home remembers a place that it was given.
func (c *Coordinator) openCheckpoints(ctx context.Context) (err error) {
	owner := &c.lock.Owner
	wanted := cmp.Or(c.Checkpoints, owner.Checkpoints, c.Home.Checkpoints())
	if folder := strings.TrimPrefix(wanted, "file://"); !strings.Contains(folder, "://") {
		if wanted, err = filepath.Abs(folder); err != nil {
			return err
		}
	}
	gone := c.CheckpointsGone || owner.Bare && wanted == c.Home.Checkpoints() && owner.Checkpoints == ""
	if filepath.IsAbs(wanted) && (gone || c.Checkpoints != "") { // a remembered one that is missing may just not be mounted
		if err := os.MkdirAll(wanted, 0o755); errors.Is(err, fs.ErrExist) {
			return usage.Errorf("%s goes through a link to a folder that is missing: mount or make that folder, or remove the link", wanted)
		} else if err != nil {
			return err
		}
	}
	if c.checkpoints, err = checkpoints.Open(ctx, wanted); err != nil {
		return err
	}
	if err = c.checkpoints.Reach(ctx); errors.Is(err, fs.ErrNotExist) {
		err = usage.Errorf("%w\nMount it. %s", err, goneChoice)
	} else if err == nil && !gone {
		err = c.checkHeld(ctx, wanted)
	}
	if err != nil {
		return errors.Join(err, c.checkpoints.Close())
	}
	if owner.Checkpoints = wanted; wanted == c.Home.Checkpoints() {
		owner.Checkpoints = ""
	}
	return nil
}

const goneChoice = "If the checkpoints are gone for good, add --checkpoints-gone: unfinished trials then start over"

// checkHeld refuses a place with neither the home's last mark nor any of its checkpoints: trials would take
// those for damaged, and start over.
func (c *Coordinator) checkHeld(ctx context.Context, place string) error {
	mark, err := c.checkpoints.Marked(ctx)
	if err != nil || mark != "" && mark == c.lock.Owner.Mark {
		return err
	}
	known, err := c.DB.ObjectsInUse(ctx, "")
	if err != nil || len(known) == 0 {
		return err
	}
	there, err := c.checkpoints.List(ctx, "")
	if err != nil || slices.ContainsFunc(there, func(key string) bool { _, found := slices.BinarySearch(known, key); return found }) {
		return err
	}
	if before := cmp.Or(c.lock.Owner.Checkpoints, c.Home.Checkpoints()); before != place {
		return usage.Errorf("this home's checkpoints are in %s, and none of them is in %s; copy them there first\n%s", before, place, goneChoice)
	}
	return usage.Errorf("none of this home's checkpoints is in %s; is its storage mounted?\n%s", place, goneChoice)
}

func (c *Coordinator) checkpointsAt() string { return cmp.Or(c.self.Checkpoints, c.Home.Checkpoints()) }
