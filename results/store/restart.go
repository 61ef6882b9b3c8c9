package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Restart queues a sweep's trials, or one of them, to run from the very start. What each has done stays in the database
// as a replaced trial, under a new id. It returns how many that concerns.
func (tx *Tx) Restart(t Target) (int, error) {
	// A trial that the sweep has dropped would bring its old results back if it were added again.
	trials, err := all(tx.query, (*Trial).fields, `SELECT `+trialColumns+` FROM trials t WHERE attempts > 0 AND NOT retired AND key IN (
		SELECT trial FROM sweep_trials`+targeted+`UNION SELECT trial FROM replaced_trials WHERE sweep = ?1 AND ?2 IN (0, trial))`, t.Sweep, t.Trial)
	for _, trial := range trials {
		if err == nil {
			err = tx.restart(trial)
		}
	}
	if err != nil {
		return 0, err
	}
	_, err = tx.Retry(t) // those that were cancelled or stopped before they began
	return len(trials), err
}

func (tx *Tx) restart(old Trial) error {
	a, running, err := tx.RunningAttempt(old.ID, old.Attempts)
	if running {
		err = tx.End(a, Ending{Outcome: AttemptStopped, Trial: Queued})
	}
	if err != nil {
		return err
	}
	sum := sha256.Sum256(fmt.Append(nil, old.ID, old.Key))
	tx.do(`UPDATE trials SET id = ?, retired = 1 WHERE key = ?`, hex.EncodeToString(sum[:8]), old.Key)
	fresh, err := single(tx.query, one[int64], `INSERT INTO trials (id, params, seed, data, lineage, steps)
		SELECT ?, params, seed, data, lineage, steps FROM trials WHERE key = ? RETURNING key`, old.ID, old.Key)
	if err != nil {
		return err
	}
	tx.do(`UPDATE trials SET lineage = NULL WHERE key = ?`, old.Key) // so that no trial goes on from its checkpoints
	tx.do(`INSERT OR IGNORE INTO replaced_trials SELECT sweep, trial, label FROM sweep_trials WHERE trial = ?`, old.Key)
	tx.do(`UPDATE sweep_trials SET trial = ?, state = 'queued', end_step = NULL WHERE trial = ?`, fresh, old.Key)
	tx.do(`UPDATE sweeps SET edits = edits + 1, state = iif(state = 'done', 'active', state)
		WHERE key IN (SELECT sweep FROM sweep_trials WHERE trial = ?)`, fresh)
	return tx.exec(`DELETE FROM trials WHERE key IN (?, ?) AND `+unused, old.Key, fresh)
}

// Work is how much a sweep has to run, for telling whether a change to it has added any.
type Work struct {
	Newest                   int64 // the key of the unfinished trial that was added last
	Pending, Running, Failed int
}

// Work measures a sweep.
func (tx *Tx) Work(sweep int64) (Work, error) {
	return single(tx.query, func(w *Work) []any { return []any{&w.Newest, &w.Pending, &w.Running, &w.Failed} },
		`SELECT coalesce(max(trial), 0), count(*) FILTER (WHERE state != 'failed'), count(*) FILTER (WHERE state = 'running'), count(*) FILTER (WHERE state = 'failed')
		FROM sweep_trials WHERE sweep = ? AND state IN ('queued', 'running', 'failed')`, sweep)
}
