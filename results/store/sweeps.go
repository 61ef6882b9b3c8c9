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

// Sweep is a row of the table sweeps.
type Sweep struct {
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
	ChangedCode     string
	Drawing         bool
	CheckpointEvery float64 // seconds
	Revision        int
	Created         time.Time
	Updated         time.Time
}

const selectSweeps = `SELECT key, name, state, reason, command, method, metric, goal, data, synthetic,
	code, changed_code, drawing, checkpoint_every, revision, created, updated FROM sweeps `

func (s *Sweep) fields() []any {
	return []any{&s.Key, &s.Name, &s.State, &s.Reason, &s.Command, &s.Method, &s.Metric, &s.Goal, &s.Data, &s.Synthetic,
		&s.Code, &s.ChangedCode, &s.Drawing, &s.CheckpointEvery, &s.Revision, &s.Created, &s.Updated}
}

// Sweeps lists every sweep, the oldest first.
func (db *DB) Sweeps(ctx context.Context) ([]Sweep, error) {
	return all(db.query(ctx), (*Sweep).fields, selectSweeps+`ORDER BY key`)
}

// FindSweep finds a sweep by its name. An unknown name gets a usage error.
func (db *DB) FindSweep(ctx context.Context, name string) (Sweep, error) {
	return findSweep(db.query(ctx), name)
}

func findSweep(run querier, name string) (Sweep, error) {
	sweep, ok, err := first(run, (*Sweep).fields, selectSweeps+`WHERE name = ?`, name)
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
