package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"ablate/internal/home"
	"ablate/internal/planning"
	"ablate/internal/progress"
	"ablate/results/store"
	"ablate/sweeps"
)

// Local is the API on the home's own host.
type Local struct {
	Streams
	Home      home.Home
	Workloads sweeps.Workloads
	// DB is open for writing: it is a coordinator's, or the one that Create opened. Without it, each call opens what it needs.
	DB *store.DB

	opening  sync.Mutex
	readOnly *store.DB
}

// Create makes the home if it is missing, and opens DB.
func (l *Local) Create() (err error) {
	if l.DB != nil {
		return nil
	}
	if err := l.Home.Create(l.Notices); err != nil {
		return err
	}
	if l.DB, err = l.Home.WriteResults(); err == nil {
		l.Home.Reserve()
	}
	return err
}

// Close closes whichever database is open.
func (l *Local) Close() (err error) {
	for _, db := range []*store.DB{l.readOnly, l.DB} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}

// HomePath implements API.
func (l *Local) HomePath() string { return string(l.Home) }

// Reader implements API.
func (l *Local) Reader() (store.Reader, error) { return l.read() }

func (l *Local) read() (db *store.DB, err error) {
	l.opening.Lock()
	defer l.opening.Unlock()
	if l.DB == nil && l.readOnly == nil {
		l.readOnly, err = l.Home.ReadResults()
	}
	return cmp.Or(l.DB, l.readOnly), err
}

// edit opens the database for writing, but never creates it.
func (l *Local) edit(change func(*store.DB) error) error {
	defer l.Home.FreeReserve()() // a full disk is when a sweep most needs cancelling and removing
	if l.DB != nil {
		return change(l.DB)
	}
	db, err := l.Home.ReadResults()
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	if db, err = l.Home.WriteResults(); err != nil {
		return err
	}
	return errors.Join(change(db), db.Close())
}

func (l *Local) notify(text string) { planning.Notify(l.Notices, text) }

// Assign implements API.
func (l *Local) Assign(_ context.Context, sweep int64) (Coordinator, error) {
	owner, running, err := l.Home.Owner()
	if !running {
		return Coordinator{}, err
	}
	if err = l.Create(); err == nil {
		err = l.DB.Update(func(tx *store.Tx) error { return tx.AssignCoordinator(sweep, owner.ID) })
	}
	return Coordinator{owner.ID, owner.PID, cmp.Or(owner.Checkpoints, l.Home.Checkpoints())}, err
}

// Progress implements API.
func (l *Local) Progress(ctx context.Context, query progress.Query) (progress.Update, error) {
	db, err := l.read()
	if err != nil {
		return progress.Update{}, err
	}
	return progress.Read(ctx, db, query)
}

// Status implements API.
func (l *Local) Status(ctx context.Context, names []string) (progress.Status, error) {
	var shown []store.SweepRow
	db, err := l.read()
	if err == nil {
		shown, err = findSweeps(ctx, db, names)
	}
	if err != nil && (len(names) > 0 || !errors.Is(err, store.ErrEmpty)) {
		return progress.Status{}, err
	}
	return progress.ReadStatus(ctx, l.Home, db, shown)
}

// Ready implements API.
func (l *Local) Ready(context.Context) error {
	owner, running, err := l.Home.Owner()
	if err == nil && (!running || !owner.Ready) {
		err = fmt.Errorf("no coordinator is ready in %s", l.Home)
	}
	return err
}

// findSweeps gives all of them for no names.
func findSweeps(ctx context.Context, db *store.DB, names []string) (found []store.SweepRow, err error) {
	if len(names) == 0 {
		return db.Sweeps(ctx)
	}
	found = make([]store.SweepRow, len(names))
	for i, name := range names {
		if found[i], err = db.FindSweep(ctx, name); err != nil {
			return nil, err
		}
	}
	return found, nil
}
