package progress

import (
	"context"

	"ablate/results/store"
)

// Query asks what has happened to a sweep since the last Update.
type Query struct {
	Sweep    string
	After    int64    // that update's Ending, or -1 at first
	Revision [2]int64 // that update's
	// Count asks for a snapshot even if no attempt has ended. Counting a million trials is slow.
	Count bool
}

// Update is all that a Follower needs for one look at a sweep.
type Update struct {
	store.Demand
	Snapshot   *Snapshot
	Ended      []store.AttemptProgress
	Ending     int64          // of the last attempt to end
	Revision   [2]int64       // the sweep's key and revision
	Definition []byte         // only if Revision has changed
	Workers    []store.Worker // only while no trial runs
}

// Read answers a query.
func Read(ctx context.Context, db *store.DB, q Query) (u Update, err error) {
	sweep, err := db.FindSweep(ctx, q.Sweep)
	if err != nil {
		return u, err
	}
	if u.Revision = [2]int64{sweep.Key, int64(sweep.Revision)}; u.Revision != q.Revision {
		if u.Definition, _, err = db.Definition(ctx, sweep.Key); err != nil {
			return u, err
		}
	}
	if u.Ending = q.After; q.After < 0 {
		u.Ending, err = db.LastEnding(ctx)
	} else if u.Ended, err = db.Ended(ctx, sweep.Key, sweep.Metric, q.After); len(u.Ended) > 0 {
		u.Ending = u.Ended[len(u.Ended)-1].Ending
	}
	if err == nil && (q.Count || len(u.Ended) > 0) {
		u.Snapshot = new(Snapshot)
		*u.Snapshot, err = Take(ctx, db, sweep)
	}
	if err == nil {
		u.Demand, err = db.Demand(ctx, sweep.Key)
	}
	if u.SweepRow = sweep; err == nil && u.Running == 0 { // the earlier row, so that a sweep is not over before its last attempt is shown
		u.Workers, err = db.Workers(ctx)
	}
	return u, err
}
