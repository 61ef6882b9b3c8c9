package store

import (
	"context"
	"encoding/json"
)

// SweepTrial is a trial as one sweep sees it: a row of the table sweep_trials.
type SweepTrial struct {
	Trial   // with the State that it has in the sweep
	Label   string
	Title   string
	Config  string
	Draw    json.RawMessage
	EndStep int64 // where the sweep stopped or cancelled it; else the largest int64
}

const selectSweepTrials = `SELECT ` + trialColumns + `, m.state, m.label, m.title, m.config, m.draw,
	coalesce(m.end_step, 0x7fffffffffffffff)
	FROM sweep_trials m JOIN trials t ON t.key = m.trial WHERE m.sweep = ? `

func (m *SweepTrial) fields() []any {
	return append(m.Trial.fields(), &m.State, &m.Label, &m.Title, &m.Config, (*[]byte)(&m.Draw), &m.EndStep)
}

// SweepTrials lists a sweep's trials in order.
func (db *DB) SweepTrials(ctx context.Context, sweep int64) ([]SweepTrial, error) {
	return all(db.query(ctx), (*SweepTrial).fields, selectSweepTrials+`ORDER BY m.position`, sweep)
}

// SweepTrials is DB.SweepTrials within an update.
func (tx *Tx) SweepTrials(sweep int64) ([]SweepTrial, error) {
	return all(tx.query, (*SweepTrial).fields, selectSweepTrials+`ORDER BY m.position`, sweep)
}

// NextQueued gives the first of a sweep's trials that could start now, skipping the first passed of them.
func (tx *Tx) NextQueued(sweep int64, passed int) (SweepTrial, bool, error) {
	return first(tx.query, (*SweepTrial).fields, selectSweepTrials+`AND m.state = 'queued' AND m.paused = 0
		ORDER BY m.position LIMIT 1 OFFSET ?`, sweep, passed)
}

// StateInSweep is a trial's state in one of the sweeps that share it.
type StateInSweep struct {
	Sweep  string
	State  State
	Paused bool
}

// StatesInSweeps covers each sweep that has the trial in its table.
func (tx *Tx) StatesInSweeps(trial int64) ([]StateInSweep, error) {
	return all(tx.query, func(s *StateInSweep) []any { return []any{&s.Sweep, &s.State, &s.Paused} },
		`SELECT w.name, m.state, m.paused FROM sweep_trials m JOIN sweeps w ON w.key = m.sweep WHERE m.trial = ?`, trial)
}

// Stop ends a trial early, for one sweep.
func (tx *Tx) Stop(sweep, trial int64) error {
	return tx.exec(`UPDATE sweep_trials SET state = 'stopped', end_step = (SELECT step FROM trials WHERE key = trial)
		WHERE sweep = ? AND trial = ?`, sweep, trial)
}

// setTrialState shows a trial's new state in each sweep that has not stopped or cancelled it.
func (tx *Tx) setTrialState(trial int64, state State, cause string) error {
	tx.do(`UPDATE trials SET state = ?, error = ? WHERE key = ?`, state, cause, trial)
	return tx.exec(`UPDATE sweep_trials SET state = ? WHERE trial = ? AND state NOT IN ('stopped', 'cancelled')`, state, trial)
}

// FailedAlone counts a sweep's failed trials, up to limit, as long as none has finished or been stopped; after that it is 0.
func (tx *Tx) FailedAlone(sweep int64, limit int) (int, error) {
	return single(tx.query, one[int], `SELECT count(*) FROM (SELECT 1 FROM sweep_trials WHERE sweep = ?1 AND state = 'failed' LIMIT ?2)
		WHERE NOT EXISTS (SELECT 1 FROM sweep_trials WHERE sweep = ?1 AND state IN ('done', 'stopped'))`, sweep, limit)
}

// HasMetric reports whether any of a sweep's trials has a value of a metric.
func (tx *Tx) HasMetric(sweep int64, name string) (bool, error) {
	return single(tx.query, one[bool],
		`SELECT 1 FROM sweep_trials JOIN summaries USING (trial) WHERE sweep = ? AND name = ? LIMIT 1`, sweep, name)
}

// hasResult is the condition of HasResults on one row m of sweep_trials.
const hasResult = `(m.state = 'done' OR EXISTS (SELECT 1 FROM summaries WHERE trial = m.trial)
	OR EXISTS (SELECT 1 FROM checkpoints WHERE trial = m.trial))`

// HasResults reports whether any of a sweep's trials has finished, reported a metric or left a checkpoint.
func (tx *Tx) HasResults(sweep int64) (bool, error) {
	return single(tx.query, one[bool], `SELECT 1 FROM sweep_trials m WHERE sweep = ? AND `+hasResult+` LIMIT 1`, sweep)
}

// Begun gives the keys of a sweep's trials that are running, or have results or checkpoints.
func (db *DB) Begun(ctx context.Context, sweep int64) (map[int64]bool, error) {
	begun := map[int64]bool{}
	var key int64
	return begun, each(db.query(ctx), one(&key), func() { begun[key] = true },
		`SELECT m.trial FROM sweep_trials m WHERE m.sweep = ? AND (m.state = 'running' OR `+hasResult+`)`, sweep)
}
