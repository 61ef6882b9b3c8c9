package store

import "context"

// Checkpoint refers to a trial's state at one step, in the checkpoint store.
type Checkpoint struct {
	Step int64
	Key  string
	Best bool
}

const selectCheckpoints = `SELECT step, object, best FROM checkpoints WHERE trial = ? ORDER BY seq DESC`

func (c *Checkpoint) fields() []any { return []any{&c.Step, &c.Key, &c.Best} }

// Checkpoints lists those of a trial, the newest first.
func (db *DB) Checkpoints(ctx context.Context, trial int64) ([]Checkpoint, error) {
	return all(db.query(ctx), (*Checkpoint).fields, selectCheckpoints, trial)
}
