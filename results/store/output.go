package store

import (
	"context"
	"encoding/json"
	"time"

	"ablate/sweeps"
)

// AttemptRecord is an attempt as a trial's page shows it.
type AttemptRecord struct {
	Number  int       `json:"number"`
	Worker  string    `json:"worker"`
	Device  string    `json:"device"`
	From    int64     `json:"from"` // steps
	To      int64     `json:"to"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Outcome string    `json:"outcome"`
	Error   string    `json:"error"`
	Commit  string    `json:"commit"`
	Command string    `json:"command"`
}

// History lists a trial's attempts, the oldest first.
func (db *DB) History(ctx context.Context, trial int64) ([]AttemptRecord, error) {
	interrupted, err := db.Interrupted(ctx)
	if err != nil {
		return nil, err
	}
	id, _, err := first(db.query(ctx), one[string], `SELECT id FROM trials WHERE key = ?`, trial)
	if err != nil {
		return nil, err
	}
	unended := "running"
	if interrupted[id] { // as the next coordinator will record it
		unended = string(AttemptLost)
	}
	return all(db.query(ctx), func(a *AttemptRecord) []any {
		return []any{&a.Number, &a.Worker, &a.Device, &a.From, &a.To, &a.Started, &a.Seconds, &a.Outcome, &a.Error, &a.Commit, &a.Command}
	}, `SELECT number, worker, device, first_step, last_step, started, seconds, coalesce(outcome, ?), error, git_commit, command
		FROM attempts WHERE trial = ? ORDER BY number`, unended, trial)
}

// Log is the output of one attempt.
type Log struct {
	Attempt int
	Worker  string
	Commit  string
	Command string
	Outcome string // empty while it runs
	Text    []byte
}

// Logs gives the output of each of a trial's attempts, the oldest first.
func (db *DB) Logs(ctx context.Context, trial int64) ([]Log, error) {
	return all(db.query(ctx), func(l *Log) []any { return []any{&l.Attempt, &l.Worker, &l.Commit, &l.Command, &l.Outcome, &l.Text} },
		`SELECT number, worker, git_commit, command, coalesce(outcome, ''),
			(SELECT group_concat(text, '' ORDER BY seq) FROM logs WHERE trial = a.trial AND attempt = a.number)
		FROM attempts a WHERE trial = ? ORDER BY number`, trial)
}

// AddLog appends to an attempt's output.
func (tx *Tx) AddLog(a Attempt, seq int64, text []byte) error {
	return tx.exec(`INSERT INTO logs VALUES (?, ?, ?, ?)`, a.Trial, a.Number, seq, string(text))
}

// AddMedia stores a picture or a sound.
func (tx *Tx) AddMedia(trial int64, name string, step int64, mime string, content []byte) error {
	return tx.exec(`REPLACE INTO media VALUES (?, ?, ?, ?, ?)`, trial, name, step, mime, content)
}

// Medium is a picture or a sound that a trial reported.
type Medium struct {
	Name    string `json:"name"`
	Step    int64  `json:"step"`
	MIME    string `json:"mime"`
	Content []byte `json:"content,omitempty"`
}

// Media lists a trial's pictures and sounds up to a step, by name and step, without their content.
func (db *DB) Media(ctx context.Context, trial, to int64) ([]Medium, error) {
	return all(db.query(ctx), func(m *Medium) []any { return []any{&m.Name, &m.Step, &m.MIME} },
		`SELECT name, step, mime FROM media WHERE trial = ? AND step <= ? ORDER BY name, step`, trial, to)
}

// Medium reads the latest picture or sound of a name up to a step. If there is none, its Name is empty.
func (db *DB) Medium(ctx context.Context, trial int64, name string, to int64) (Medium, error) {
	return single(db.query(ctx), func(m *Medium) []any { return []any{&m.Name, &m.Step, &m.MIME, &m.Content} },
		`SELECT name, step, mime, bytes FROM media WHERE trial = ? AND name = ? AND step <= ? ORDER BY step DESC LIMIT 1`, trial, name, to)
}

// LatestText is the last string or list that a trial reported under a name.
type LatestText struct {
	Trial int64
	Name  string
	Value json.RawMessage
}

// LatestTexts lists those of a sweep's trials, as far as the sweep took each.
func (db *DB) LatestTexts(ctx context.Context, sweep int64, trials []int64) ([]LatestText, error) {
	keys, _ := json.Marshal(trials) // numbers always encode
	return all(db.query(ctx), func(t *LatestText) []any { return []any{&t.Trial, &t.Name, (*[]byte)(&t.Value)} },
		`SELECT trial, name, value FROM (SELECT x.trial, x.name, max(x.step) AS step FROM sweep_trials m JOIN texts x USING (trial)
			WHERE m.sweep = ? AND m.trial IN (SELECT value FROM json_each(?)) AND x.step <= coalesce(m.end_step, x.step)
				AND x.name NOT IN (?, ?) GROUP BY x.trial, x.name)
		JOIN texts USING (trial, name, step)`, sweep, string(keys), sweeps.SettingsText, sweeps.SummaryText)
}

// textsKept is how many of the last values of a text are kept.
const textsKept = 100

// AddText stores a string or a list, given as JSON.
func (tx *Tx) AddText(trial int64, name string, step int64, value string) error {
	tx.do(`REPLACE INTO texts VALUES (?, ?, ?, ?)`, trial, name, step, value)
	return tx.exec(`DELETE FROM texts WHERE trial = ?1 AND name = ?2
		AND step <= (SELECT step FROM texts WHERE trial = ?1 AND name = ?2 ORDER BY step DESC LIMIT 1 OFFSET ?3)`, trial, name, textsKept)
}
