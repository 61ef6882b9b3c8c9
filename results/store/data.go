package store

import "context"

// SweepWithDataOf finds the newest sweep whose data is what a built-in trial ran on.
// The trial's own sweep may have taken other data since.
func (db *DB) SweepWithDataOf(ctx context.Context, trial int64) (SweepRow, bool, error) {
	return first(db.query(ctx), (*SweepRow).fields,
		selectSweeps+`WHERE data = (SELECT data FROM trials WHERE key = ?) ORDER BY updated DESC LIMIT 1`, trial)
}
