// Package storedcode compares a project with the code that its stored sweep runs, and stores the newer.
package storedcode

import (
	"cmp"
	"context"
	"errors"

	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/snapshot"
)

// Comparison is how a project differs from the code that its stored sweep runs.
type Comparison struct {
	now        *snapshot.Snapshot
	err        error // why there is no snapshot of the project as it is now
	Changes    []string
	NewCommand bool // or the sweep file has moved within the project, so the stored code may not fit
}

// Compare takes a snapshot of a program's project. stored is the zero value for a new sweep.
func Compare(ctx context.Context, db *store.DB, stored store.SweepRow, file *sweeps.Sweep) (c Comparison, err error) {
	source := file.Workload.Code(file)
	switch c.now = file.Source.Code; {
	case c.now != nil: // it was sent, and its contents before it
	case file.Source.Sent && stored.Snapshot != "": // the project is on another machine, so it is as it was last sent
		c.now, c.err = Snapshot(ctx, db, stored)
	case file.Source.Sent:
		c.err = errors.New("it is on the machine that sent the sweep; run it from there")
	default:
		c.now, c.err = snapshot.Take(source)
	}
	switch {
	case !stored.Command:
	case stored.Snapshot == "":
		hashes, err := db.CodeHashes(ctx, stored.Code)
		c.Changes = snapshot.ChangesSince(hashes, source)
		return c, err
	default:
		before, err := Snapshot(ctx, db, stored)
		if err != nil {
			return c, err
		}
		if c.NewCommand = before.Command != source.CommandDigest(); c.err != nil {
			c.Changes = []string{c.err.Error()}
		} else {
			c.Changes, c.NewCommand = c.now.Changes(before), c.NewCommand || before.Dir != c.now.Dir
		}
	}
	return c, nil
}

// Snapshot is the one that a sweep runs, without its contents.
func Snapshot(ctx context.Context, db *store.DB, sweep store.SweepRow) (*snapshot.Snapshot, error) {
	manifest, err := db.Manifest(ctx, sweep.Snapshot)
	if err != nil {
		return nil, err
	}
	return snapshot.Parse(manifest)
}

// Adopt has a sweep run the project as it is now. Unchanged code keeps its fingerprint.
func (c Comparison) Adopt(tx *store.Tx, sweep store.SweepRow) error {
	if c.err != nil {
		return c.err
	}
	code := store.Code{Snapshot: c.now.ID(), Fingerprint: sweep.Code, Manifest: c.now.Manifest(), Hashes: c.now.Hashes(), Read: c.now.Read}
	if sweep.Code == "" || c.Changes != nil {
		code.Fingerprint = c.now.Fingerprint()
	}
	return tx.SetCode(sweep.Key, code)
}

// Choose asks the user what becomes of the results of the earlier code.
func (c Comparison) Choose(sweep string) error {
	return cmp.Or(c.err, usage.Errorf("the code of %s has changed: %s\nAdd --rerun to run all its trials again with the new code (the old results stay in the database), "+
		"or --keep to keep them in the table, which then shows which code made each row", sweep, snapshot.Some(c.Changes)))
}

// SnapshotOld gives a snapshot to a sweep that was stored without one, or stops it if its code has changed since.
func SnapshotOld(ctx context.Context, db *store.DB, row store.SweepRow, file *sweeps.Sweep) error {
	code, err := Compare(ctx, db, row, file)
	if err != nil {
		return err
	}
	return db.Update(func(tx *store.Tx) error {
		if now, err := tx.FindSweep(row.Name); err != nil || now.Snapshot != "" {
			return err
		}
		if code.Changes != nil || code.err != nil {
			return tx.SetState(row.Key, store.SweepAborted, code.Choose(row.Name).Error())
		}
		return code.Adopt(tx, row)
	})
}
