package store

import (
	"context"
	"math"
)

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

// Checkpoints is DB.Checkpoints within an update.
func (tx *Tx) Checkpoints(trial int64) ([]Checkpoint, error) {
	return all(tx.query, (*Checkpoint).fields, selectCheckpoints, trial)
}

// AddCheckpoint records a trial's newest checkpoint, and forgets all but the last two and the best.
func (tx *Tx) AddCheckpoint(trial int64, c Checkpoint) error {
	if err := tx.exec(`INSERT INTO checkpoints (trial, step, object, best) VALUES (?, ?, ?, ?)`, trial, c.Step, c.Key, c.Best); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM checkpoints WHERE trial = ?1
		AND seq NOT IN (SELECT seq FROM checkpoints WHERE trial = ?1 ORDER BY seq DESC LIMIT 2)
		AND seq IS NOT (SELECT max(seq) FROM checkpoints WHERE trial = ?1 AND best)`, trial)
}

// Rewind forgets all that a trial reported after a checkpoint; with the zero Checkpoint, all that it reported.
func (tx *Tx) Rewind(trial int64, to Checkpoint) error {
	last := to.Step
	if to.Key == "" {
		last = math.MinInt64
	}
	if err := tx.exec(`DELETE FROM checkpoints WHERE trial = ?1
		AND seq > coalesce((SELECT seq FROM checkpoints WHERE trial = ?1 AND object = ?2), 0)`, trial, to.Key); err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM media WHERE trial = ? AND step > ?`, trial, last); err != nil {
		return err
	}
	if err := tx.dropPointsAfter(trial, last); err != nil {
		return err
	}
	return tx.exec(`UPDATE trials SET step = ?2 WHERE key = ?1 AND step != ?2`, trial, to.Step)
}

// Inherit starts a trial that has no checkpoint from the furthest one of a trial that differs only in
// being shorter. A trial reports extra metrics at its last step, so reports says which of them, and with
// the name "" whether media, a longer one would have reported there.
func (tx *Tx) Inherit(trial int64, reports func(step int64, metric string) bool) (inherited bool, err error) {
	from, ok, err := first(tx.query, func(d *donor) []any { return []any{&d.key, &d.step, &d.steps} },
		`SELECT d.key, c.step, d.steps FROM trials t
		JOIN trials d ON d.lineage = t.lineage AND d.steps < t.steps JOIN checkpoints c ON c.trial = d.key
		WHERE t.key = ? AND NOT EXISTS (SELECT 1 FROM checkpoints WHERE trial = t.key) ORDER BY c.step DESC LIMIT 1`, trial)
	if !ok {
		return false, err
	}
	return true, tx.copyProgress(trial, from, reports)
}

// donor is a shorter trial, and the step of its newest checkpoint.
type donor struct{ key, step, steps int64 }

func (tx *Tx) copyProgress(trial int64, from donor, reports func(step int64, metric string) bool) error {
	if err := tx.Rewind(trial, Checkpoint{}); err != nil {
		return err
	}
	upTo := func(metric string) int64 {
		if from.step == from.steps && !reports(from.step, metric) {
			return from.step - 1
		}
		return from.step
	}
	names, err := all(tx.query, one[string], `SELECT name FROM summaries WHERE trial = ?`, from.key)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := tx.exec(`INSERT INTO points SELECT ?, name, step, value FROM points
			WHERE trial = ? AND name = ? AND step <= ?`, trial, from.key, name, upTo(name)); err != nil {
			return err
		}
		if err := tx.summarise(trial, name); err != nil {
			return err
		}
	}
	if err := tx.exec(`INSERT INTO media SELECT ?, name, step, mime, bytes FROM media
		WHERE trial = ? AND step <= ?`, trial, from.key, upTo("")); err != nil {
		return err
	}
	if err := tx.exec(`UPDATE trials SET step = ? WHERE key = ?`, from.step, trial); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO checkpoints (trial, step, object, best)
		SELECT ?, step, object, best FROM checkpoints WHERE trial = ? ORDER BY seq`, trial, from.key)
}
