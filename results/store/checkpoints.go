package store

import (
	"context"
	"encoding/json"
	"math"
)

// Checkpoint refers to a trial's state at one step, in the checkpoint store.
type Checkpoint struct {
	Step     int64
	Key      string
	Best     bool
	Counters string // where a program's steps stood; "" if they all go by Step
}

const selectCheckpoints = `SELECT step, object, best, counters FROM checkpoints WHERE trial = ? ORDER BY seq DESC`

func (c *Checkpoint) fields() []any { return []any{&c.Step, &c.Key, &c.Best, &c.Counters} }

// Checkpoints lists those of a trial, the newest first.
func (db *DB) Checkpoints(ctx context.Context, trial int64) ([]Checkpoint, error) {
	return all(db.query(ctx), (*Checkpoint).fields, selectCheckpoints, trial)
}

// Checkpoints is DB.Checkpoints within an update.
func (tx *Tx) Checkpoints(trial int64) ([]Checkpoint, error) {
	return all(tx.query, (*Checkpoint).fields, selectCheckpoints, trial)
}

// lastSteps lists the last step of each metric, medium and text of trial ?1, and the table that holds it.
const lastSteps = `SELECT 'points' AS source, name, step FROM summaries WHERE trial = ?1
	UNION ALL SELECT 'media', name, max(step) FROM media WHERE trial = ?1 GROUP BY name
	UNION ALL SELECT 'texts', name, max(step) FROM texts WHERE trial = ?1 GROUP BY name`

// AddCheckpoint records a trial's newest checkpoint, and forgets all but the last two and the best.
func (tx *Tx) AddCheckpoint(trial int64, c Checkpoint) error {
	tx.do(`INSERT INTO checkpoints (trial, step, object, best, counters, reached) VALUES (?1, ?2, ?3, ?4, ?5,
		iif(?5 = '', NULL, (SELECT json_group_object(name, step) FROM (
			SELECT name, max(step) AS step FROM (`+lastSteps+`) GROUP BY name))))`, trial, c.Step, c.Key, c.Best, c.Counters)
	return tx.exec(`DELETE FROM checkpoints WHERE trial = ?1
		AND seq NOT IN (SELECT seq FROM checkpoints WHERE trial = ?1 ORDER BY seq DESC LIMIT 2)
		AND seq IS NOT (SELECT max(seq) FROM checkpoints WHERE trial = ?1 AND best)`, trial)
}

// Rewind forgets all that a trial reported after a checkpoint; with the zero Checkpoint, all that it reported.
func (tx *Tx) Rewind(trial int64, to Checkpoint) error {
	tx.do(`DELETE FROM checkpoints WHERE trial = ?1
		AND seq > coalesce((SELECT seq FROM checkpoints WHERE trial = ?1 AND object = ?2), 0)`, trial, to.Key)
	if err := tx.rewindSeries(trial, to); err != nil {
		return err
	}
	return tx.exec(`UPDATE trials SET step = ?2 WHERE key = ?1 AND step != ?2`, trial, to.Step)
}

// series is what a trial has reported under one name, in one table.
type series struct {
	table, name string
	last        int64
}

func (tx *Tx) rewindSeries(trial int64, to Checkpoint) error {
	reported, err := all(tx.query, func(s *series) []any { return []any{&s.table, &s.name, &s.last} }, lastSteps, trial)
	if len(reported) == 0 || err != nil {
		return err
	}
	text, known, err := first(tx.query, one[[]byte], `SELECT reached FROM checkpoints WHERE trial = ? AND object = ? AND reached NOT NULL`, trial, to.Key)
	var reached map[string]int64
	if known {
		err = json.Unmarshal(text, &reached)
	}
	if err != nil {
		return err
	}
	for _, s := range reported {
		keep, had := reached[s.name]
		if !had {
			keep = math.MinInt64
		}
		if known {
			// The value that follows may be the score of what was saved, which a resumed program does not report again.
			keep, err = single(tx.query, one[int64], `SELECT coalesce(min(step), ?3) FROM `+s.table+`
				WHERE trial = ?1 AND name = ?2 AND step > ?3 AND step <= ?4`, trial, s.name, keep, to.Step)
		} else if to.Key != "" {
			keep = to.Step
		}
		if err == nil && s.last > keep {
			err = tx.dropAfter(s.table, trial, s.name, keep)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Inherit starts a trial that has no checkpoint from the furthest checkpoint of a trial that differs only in being shorter,
// and copies what that one reported. A trial reports extra metrics at its last step, which the longer one must not get:
// reports says whether the longer one would report a metric at a step. The name "" stands for media.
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
		tx.do(`INSERT INTO points SELECT ?, name, step, value FROM points
			WHERE trial = ? AND name = ? AND step <= ?`, trial, from.key, name, upTo(name))
		if err := tx.summarise(trial, name); err != nil {
			return err
		}
	}
	tx.do(`INSERT INTO media SELECT ?, name, step, mime, bytes FROM media
		WHERE trial = ? AND step <= ?`, trial, from.key, upTo(""))
	tx.do(`UPDATE trials SET step = ? WHERE key = ?`, from.step, trial)
	return tx.exec(`INSERT INTO checkpoints (trial, step, object, best)
		SELECT ?, step, object, best FROM checkpoints WHERE trial = ? ORDER BY seq`, trial, from.key)
}

// Saved is how far a built-in trial's checkpoints reach.
type Saved struct {
	Lineage     string
	Step, Steps int
}

// SavedSteps lists the built-in trials that have a checkpoint, by lineage.
func (db *DB) SavedSteps(ctx context.Context) (map[string][]Saved, error) {
	saved := map[string][]Saved{}
	var s Saved
	return saved, each(db.query(ctx), []any{&s.Lineage, &s.Step, &s.Steps}, func() { saved[s.Lineage] = append(saved[s.Lineage], s) },
		`SELECT t.lineage, max(c.step), t.steps FROM trials t JOIN checkpoints c ON c.trial = t.key
		WHERE t.lineage IS NOT NULL GROUP BY t.key`)
}
