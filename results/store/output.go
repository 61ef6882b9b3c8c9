package store

import "context"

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
