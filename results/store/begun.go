package store

import "context"

// Begun gives the keys of a sweep's trials that are running, or have results or checkpoints.
func (db *DB) Begun(ctx context.Context, sweep int64) (map[int64]bool, error) {
	keys, err := all(db.query(ctx), one[int64],
		`SELECT m.trial FROM sweep_trials m WHERE m.sweep = ? AND (m.state = 'running' OR `+hasResult+`)`, sweep)
	begun := make(map[int64]bool, len(keys))
	for _, key := range keys {
		begun[key] = true
	}
	return begun, err
}
