package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
)

// Target is one trial of a sweep, or with Trial 0 the whole sweep.
type Target struct {
	Sweep, Trial int64
}

const targeted = ` WHERE sweep = ?1 AND ?2 IN (0, trial) `

// Pause holds a target until Resume. Like Resume, Cancel and Retry, it returns how many trials it affects.
func (tx *Tx) Pause(t Target) (int, error) {
	if t.Trial != 0 {
		return tx.steer(t, `UPDATE sweep_trials SET paused = 1`+targeted+`AND state IN ('queued', 'running')`)
	}
	tx.do(`UPDATE sweeps SET state = 'paused', updated = ? WHERE key = ? AND state = 'active'`, tx.now, t.Sweep)
	return tx.steer(t, `UPDATE sweep_trials SET paused = paused`+targeted+`AND state IN ('queued', 'running')`)
}

// Resume undoes Pause. For a sweep that was aborted, it goes on with the trials that have not failed.
func (tx *Tx) Resume(t Target) (int, error) {
	if t.Trial == 0 {
		tx.activate(t.Sweep, SweepPaused, SweepAborted)
	}
	return tx.steer(t, `UPDATE sweep_trials SET paused = 0`+targeted+`AND state IN ('queued', 'running')`)
}

// Cancel gives up on what is queued or running. Its checkpoints stay, for Retry.
func (tx *Tx) Cancel(t Target) (int, error) {
	if t.Trial == 0 {
		tx.do(`UPDATE sweeps SET state = 'cancelled', reason = '', updated = ?
			WHERE key = ? AND state != 'done'`, tx.now, t.Sweep)
	}
	return tx.steer(t, `UPDATE sweep_trials SET state = 'cancelled', paused = 0,
		end_step = (SELECT step FROM trials WHERE key = trial)`+targeted+`AND state IN ('queued', 'running')`)
}

// Retry queues what failed or was cancelled, with all its retries again. A trial that was stopped
// early is queued only if it is the target itself.
func (tx *Tx) Retry(t Target) (int, error) {
	return tx.retry(t, `AND (state IN ('failed', 'cancelled') OR state = 'stopped' AND ?2 != 0)`)
}

// RetryFailed is Retry for just the trials of a sweep that failed.
func (tx *Tx) RetryFailed(sweep int64) (int, error) {
	return tx.retry(Target{Sweep: sweep}, `AND state = 'failed'`)
}

// RetryStopped is Retry for the trials of a sweep that were stopped: all, or just those that never started.
func (tx *Tx) RetryStopped(sweep int64, started bool) (int, error) {
	if started {
		return tx.retry(Target{Sweep: sweep}, `AND state = 'stopped'`)
	}
	return tx.retry(Target{Sweep: sweep}, `AND state = 'stopped' AND end_step = 0
		AND NOT EXISTS (SELECT 1 FROM summaries s WHERE s.trial = sweep_trials.trial)`)
}

func (tx *Tx) retry(t Target, which string) (int, error) {
	trials, err := all(tx.query, func(t *Trial) []any { return []any{&t.Key, &t.State} },
		`UPDATE sweep_trials SET state = (SELECT state FROM trials WHERE key = trial), end_step = NULL`+targeted+which+`
		RETURNING trial, state`, t.Sweep, t.Trial)
	if err != nil {
		return 0, err
	}
	for _, trial := range trials {
		if trial.State == Failed {
			if err := tx.requeue(trial.Key); err != nil {
				return 0, err
			}
		}
	}
	if t.Trial == 0 || len(trials) > 0 {
		tx.activate(t.Sweep, SweepCancelled, SweepAborted)
	}
	return len(trials), tx.edited(t.Sweep)
}

func (tx *Tx) requeue(trial int64) error {
	tx.do(`UPDATE trials SET failures = 0 WHERE key = ?`, trial)
	tx.do(`UPDATE sweeps SET edits = edits + 1, state = iif(state = 'done', 'active', state)
		WHERE key IN (SELECT sweep FROM sweep_trials WHERE trial = ? AND state = 'failed')`, trial)
	return tx.setTrialState(trial, Queued, "")
}

func (tx *Tx) activate(sweep int64, from, orFrom SweepState) {
	tx.do(`UPDATE sweeps SET state = 'active', reason = '', updated = ?
		WHERE key = ? AND state IN (?, ?)`, tx.now, sweep, from, orFrom)
}

func (tx *Tx) steer(t Target, query string) (int, error) {
	trials, err := tx.change(query, t.Sweep, t.Trial)
	return trials, errors.Join(err, tx.edited(t.Sweep))
}

func (tx *Tx) edited(sweep int64) error {
	tx.do(`UPDATE sweeps SET edits = edits + 1 WHERE key = ?`, sweep)
	return tx.Settle(sweep)
}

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
