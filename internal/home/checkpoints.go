package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"ablate/internal/checkpoints"
	"ablate/results/store"
)

// OpenCheckpoints opens the home's part of the store that its coordinator uses, or last used.
func (h Home) OpenCheckpoints(ctx context.Context) (*checkpoints.Store, error) {
	owner, err := h.lastOwner()
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	db, err := store.OpenReadOnly(h.results())
	if err != nil {
		return nil, err
	}
	claim, err := db.CheckpointClaim(ctx)
	if err = errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	return checkpoints.Open(ctx, checkpoints.Within(cmp.Or(owner.Checkpoints, h.Checkpoints()), claim.Folder))
}

// Claim is a home's claim to a folder of a checkpoint store.
type Claim struct {
	store.CheckpointClaim
	// Inherited says that it was made in another home, of which this one is a copy. A home that was moved
	// to another file system cannot be told from a copy.
	Inherited bool
	// Earlier says that release 0.2.0 made it, or nobody.
	Earlier bool
}

// Claim gives the home's claim, with the identity that the home has now. That is its lock file's inode and
// ctime: a move keeps both, a chmod or a mount keeps one, and no copy can.
func (h Home) Claim(ctx context.Context, db *store.DB) (claim Claim, err error) {
	if claim.CheckpointClaim, err = db.CheckpointClaim(ctx); err != nil {
		return claim, err
	}
	var lock unix.Stat_t
	missing := unix.Stat(h.path("lock"), &lock) != nil
	inode, changed := int64(lock.Ino), lock.Ctim.Nano()
	claim.Inherited = missing || inode != claim.Inode && changed != claim.Changed
	claim.Inode, claim.Changed = inode, changed
	if claim.Earlier = claim.Mark == ""; claim.Earlier { // then the original is the home whose lock is older than its last attempt
		owner, _ := h.lastOwner() // without one, no mark is known
		started, err := db.LastStart(ctx)
		claim.Mark, claim.Inherited = owner.Mark, missing || changed > started.UnixNano()
		return claim, err
	}
	return claim, nil
}

// Marked reports whether the mark that a folder has is this claim's.
func (c Claim) Marked(mark string) bool {
	return mark != "" && slices.Contains([]string{c.Mark, c.PreviousMark}, mark)
}

// NewFolder names a folder for the home. It gives the same name until the claim changes, so a kill leaves no stray one.
func (h Home) NewFolder(c Claim) string {
	return checkpoints.FolderFor(fmt.Sprint(hostname(), h, c.CheckpointClaim))
}

// Contains reports whether a store is inside the home, so that a copy of the home has a copy of it.
func (h Home) Contains(location string) bool {
	var home, folder unix.Stat_t
	return location == h.Checkpoints() && unix.Stat(string(h), &home) == nil && unix.Lstat(location, &folder) == nil &&
		folder.Mode&unix.S_IFMT == unix.S_IFDIR && folder.Dev == home.Dev
}

// Owns reports whether the home may delete from the claimed folder of a store, given the mark that is there.
func (h Home) Owns(c Claim, location, mark string) bool {
	return h.Contains(location) || !c.Inherited && c.Marked(mark)
}
