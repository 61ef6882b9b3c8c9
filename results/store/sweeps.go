package store

import (
	"context"
	"errors"
	"time"

	"ablate/internal/usage"
)

// SweepState says whether a sweep's trials may run.
type SweepState string

// The states of a sweep.
const (
	SweepActive    SweepState = "active"
	SweepPaused    SweepState = "paused"
	SweepDone      SweepState = "done"
	SweepCancelled SweepState = "cancelled"
	SweepAborted   SweepState = "aborted" // its trials cannot work, as Reason says
)

// ErrNoSweep is FindSweep's error when nothing matches.
var ErrNoSweep = errors.New("no stored sweep")

// SweepRow is a row of the table sweeps.
type SweepRow struct {
	Key             int64
	Name            string
	State           SweepState
	Reason          string
	Command         bool
	Method          string
	Metric          string
	Goal            string
	Data            string
	Synthetic       bool
	Code            string
	Snapshot        string
	Drawing         bool
	Cap             int
	CheckpointEvery float64 // seconds
	Revision        int
	Edits           int
	Coordinator     string
	Created         time.Time
	Updated         time.Time
}

const sweepColumns = `key, name, state, reason, command, method, metric, goal, data, synthetic,
	code, snapshot, drawing, cap, checkpoint_every, revision, edits, coordinator, created, updated`

const selectSweeps = `SELECT ` + sweepColumns + ` FROM sweeps `

func (s *SweepRow) fields() []any {
	return []any{&s.Key, &s.Name, &s.State, &s.Reason, &s.Command, &s.Method, &s.Metric, &s.Goal, &s.Data, &s.Synthetic,
		&s.Code, &s.Snapshot, &s.Drawing, &s.Cap, &s.CheckpointEvery, &s.Revision, &s.Edits, &s.Coordinator,
		&s.Created, &s.Updated}
}

// Sweeps lists every sweep, the oldest first.
func (db *DB) Sweeps(ctx context.Context) ([]SweepRow, error) {
	return all(db.query(ctx), (*SweepRow).fields, selectSweeps+`ORDER BY key`)
}

// FindSweep finds a sweep by its name. An unknown name gets a usage error.
func (db *DB) FindSweep(ctx context.Context, name string) (SweepRow, error) {
	return findSweep(db.query(ctx), name)
}

func findSweep(run querier, name string) (SweepRow, error) {
	sweep, ok, err := first(run, (*SweepRow).fields, selectSweeps+`WHERE name = ?`, name)
	if err == nil && !ok {
		err = usage.Errorf("%w is named %q", ErrNoSweep, name)
	}
	return sweep, err
}

// Definition gives a sweep's stored file and its list of data files, both as JSON. A command has no such list.
func (db *DB) Definition(ctx context.Context, sweep int64) (definition, manifest []byte, err error) {
	err = db.reader.QueryRowContext(ctx, `SELECT definition, manifest FROM definitions WHERE sweep = ?`, sweep).
		Scan(&definition, &manifest)
	return definition, manifest, err
}

// Definition is DB.Definition without the list of files, which can be large.
func (tx *Tx) Definition(sweep int64) ([]byte, error) {
	return single(tx.query, one[[]byte], `SELECT definition FROM definitions WHERE sweep = ?`, sweep)
}

// FindSweep is DB.FindSweep within an update.
func (tx *Tx) FindSweep(name string) (SweepRow, error) { return findSweep(tx.query, name) }

// SetState changes a sweep's state, and gives the reason.
func (tx *Tx) SetState(sweep int64, state SweepState, reason string) error {
	return tx.exec(`UPDATE sweeps SET state = ?, reason = ?, updated = ? WHERE key = ?`, state, reason, tx.now, sweep)
}

// SetDrawing records whether a sweep's search may draw more.
func (tx *Tx) SetDrawing(sweep int64, drawing bool) error {
	return tx.exec(`UPDATE sweeps SET drawing = ?2 WHERE key = ?1 AND drawing != ?2`, sweep, drawing)
}

// AssignCoordinator asks the coordinator with that id to run a sweep.
func (tx *Tx) AssignCoordinator(sweep int64, coordinator string) error {
	return tx.exec(`UPDATE sweeps SET coordinator = ? WHERE key = ?`, coordinator, sweep)
}

// Pending reports whether any of a sweep's trials is queued or running.
func (tx *Tx) Pending(sweep int64) (bool, error) {
	return single(tx.query, one[bool],
		`SELECT 1 FROM sweep_trials WHERE sweep = ? AND state IN ('queued', 'running') LIMIT 1`, sweep)
}

// Settle marks a sweep as done if it has nothing left to run or draw, and as active if it was done and has.
func (tx *Tx) Settle(sweep int64) error {
	pending, err := tx.Pending(sweep)
	if err != nil {
		return err
	}
	if pending {
		return tx.exec(`UPDATE sweeps SET state = 'active', updated = ? WHERE key = ? AND state = 'done'`, tx.now, sweep)
	}
	return tx.exec(`UPDATE sweeps SET state = 'done', reason = '', updated = ?
		WHERE key = ? AND state IN ('active', 'paused') AND NOT drawing`, tx.now, sweep)
}

// SweepWithDataOf finds the newest sweep whose data is what a built-in trial ran on.
// The trial's own sweep may have taken other data since.
func (db *DB) SweepWithDataOf(ctx context.Context, trial int64) (SweepRow, bool, error) {
	return first(db.query(ctx), (*SweepRow).fields,
		selectSweeps+`WHERE data = (SELECT data FROM trials WHERE key = ?) ORDER BY updated DESC LIMIT 1`, trial)
}
