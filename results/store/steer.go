package store

import "errors"

// Target is one trial of a sweep, or with Trial 0 the whole sweep.
type Target struct {
	Sweep, Trial int64
}

const targeted = ` WHERE sweep = ?1 AND ?2 IN (0, trial) `

// Pause holds a target until Resume. It returns how many trials that concerns, as the other three do.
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
	type again struct {
		key   int64
		state State
	}
	trials, err := all(tx.query, func(a *again) []any { return []any{&a.key, &a.state} },
		`UPDATE sweep_trials SET state = (SELECT state FROM trials WHERE key = trial), end_step = NULL`+targeted+which+`
		RETURNING trial, state`, t.Sweep, t.Trial)
	if err != nil {
		return 0, err
	}
	for _, trial := range trials {
		if trial.state == Failed {
			if err := tx.requeue(trial.key); err != nil {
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
