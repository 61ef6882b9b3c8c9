package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"ablate/internal/usage"
)

// State is how far a trial has come. Stopped and Cancelled exist only within a sweep.
type State string

// The states of a trial.
const (
	Queued    State = "queued"
	Running   State = "running"
	Done      State = "done"
	Stopped   State = "stopped"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// ErrNoTrial is FindTrial's error when nothing matches.
var ErrNoTrial = errors.New("no trial")

// Trial is a row of the table trials.
type Trial struct {
	Key      int64
	ID       string
	Params   json.RawMessage
	Seed     int64
	Steps    int64 // 0 if unknown
	State    State
	Step     int64
	Attempts int
	Failures int
	Error    string
	Folder   string // names the files that a program's trial wrote; "" before its first attempt
	Archive  string // their key in the checkpoint store, if they are not in the home
}

const trialColumns = `t.key, t.id, t.params, t.seed, t.steps, t.state, t.step, t.attempts, t.failures, t.error, t.folder, t.archive`

func (t *Trial) fields() []any {
	return []any{&t.Key, &t.ID, (*[]byte)(&t.Params), &t.Seed, &t.Steps, &t.State, &t.Step, &t.Attempts, &t.Failures, &t.Error, &t.Folder, &t.Archive}
}

// FindTrial resolves an id, or a prefix of exactly one. Any other gets a usage error.
func (db *DB) FindTrial(ctx context.Context, prefix string) (Trial, error) {
	found, err := all(db.query(ctx), (*Trial).fields,
		`SELECT `+trialColumns+` FROM trials t WHERE id >= ?1 AND id < ?1 || 'z' ORDER BY id LIMIT 4`, strings.ToLower(prefix))
	switch {
	case err != nil:
		return Trial{}, err
	case len(found) == 0 || prefix == "":
		if _, err := db.FindSweep(ctx, prefix); err == nil {
			return Trial{}, usage.Errorf("%w has the id %q, which names a sweep: `ablate trials %[2]s` lists its trials' ids", ErrNoTrial, prefix)
		}
		return Trial{}, usage.Errorf("%w has an id that starts with %q", ErrNoTrial, prefix)
	case len(found) > 1:
		var ids []string
		for _, trial := range found {
			ids = append(ids, trial.ID)
		}
		return Trial{}, usage.Errorf("%q starts more than one trial's id, such as %s", prefix, strings.Join(ids, ", "))
	}
	return found[0], nil
}

// SweepsOf names the sweeps that have a trial, the most recently made first.
func (db *DB) SweepsOf(ctx context.Context, trial int64) ([]string, error) {
	return all(db.query(ctx), one[string], `SELECT name FROM sweeps WHERE key IN (
		SELECT sweep FROM sweep_trials WHERE trial = ?1 UNION SELECT sweep FROM replaced_trials WHERE trial = ?1)
		ORDER BY key DESC`, trial)
}

// States gives, by id, the state that each known trial would have in the named sweep, which need not exist.
// A trial that failed in another sweep would be tried again.
func (db *DB) States(ctx context.Context, sweep string) (map[string]State, error) {
	rows, err := all(db.query(ctx), func(t *Trial) []any { return []any{&t.ID, &t.State} },
		`SELECT t.id, coalesce(m.state, iif(t.state = 'failed', 'queued', t.state)) FROM trials t LEFT JOIN sweep_trials m
		ON m.trial = t.key AND m.sweep = (SELECT key FROM sweeps WHERE name = ?)`, sweep)
	if err != nil {
		return nil, err
	}
	interrupted, err := db.Interrupted(ctx)
	states := make(map[string]State, len(rows))
	for _, trial := range rows {
		if trial.State == Running && interrupted[trial.ID] {
			trial.State = Queued
		}
		states[trial.ID] = trial.State
	}
	return states, err
}

// KeepFiles records the size and place of what a trial has written, unless a later attempt has begun.
func (tx *Tx) KeepFiles(trial, claim string, attempt int, bytes int64, archive string) error {
	const current = ` WHERE id = ?1 AND attempts = ?3 AND EXISTS (SELECT 1 FROM attempts a WHERE a.trial = key AND number = ?3 AND claim = ?2)`
	// Both the old key and the new become garbage: clean-up spares whichever the trial refers to.
	tx.do(`INSERT INTO litter (object) SELECT archive FROM (SELECT archive FROM trials`+current+` UNION SELECT ?4) WHERE archive != ''`,
		trial, claim, attempt, archive)
	return tx.exec(`UPDATE trials SET folder_bytes = ?4, archive = ?5`+current, trial, claim, attempt, bytes, archive)
}

// FileBytes is the size of what a sweep's trials wrote, those that it has replaced included. archived is the part in the checkpoint store.
func (db *DB) FileBytes(ctx context.Context, sweep int64) (bytes, archived int64, err error) {
	err = each(db.query(ctx), []any{&bytes, &archived}, func() {}, `SELECT coalesce(sum(folder_bytes), 0), coalesce(sum(folder_bytes * (archive != '')), 0)
		FROM trials INDEXED BY trials_with_files WHERE folder_bytes > 0
		AND (EXISTS (SELECT 1 FROM sweep_trials WHERE sweep = ?1 AND trial = key) OR EXISTS (SELECT 1 FROM replaced_trials WHERE sweep = ?1 AND trial = key))`, sweep)
	return bytes, archived, err
}
