package store

import "context"

// Garbage is something to remove from the checkpoint store: the key Object, or else
// what Trial's attempts up to Attempt wrote. It waits in the table litter.
type Garbage struct {
	Seq     int64
	Object  string
	Trial   string
	Attempt int
}

// Garbage gives the oldest of what awaits removal.
func (db *DB) Garbage(ctx context.Context, limit int) ([]Garbage, error) {
	return all(db.query(ctx), func(g *Garbage) []any { return []any{&g.Seq, &g.Object, &g.Trial, &g.Attempt} },
		`SELECT seq, coalesce(object, ''), coalesce(trial, ''), coalesce(attempt, 0) FROM litter ORDER BY seq LIMIT ?`, limit)
}

// GarbageOfLost covers the most recently lost attempts, whose processes may have lived on and saved checkpoints that nothing refers to.
func (db *DB) GarbageOfLost(ctx context.Context, limit int) ([]Garbage, error) {
	return all(db.query(ctx), func(g *Garbage) []any { return []any{&g.Trial, &g.Attempt} },
		`SELECT t.id, max(a.number) FROM attempts a JOIN trials t ON t.key = a.trial WHERE a.outcome = 'lost'
		GROUP BY a.trial ORDER BY max(a.ending) DESC LIMIT ?`, limit)
}

// LastStopped gives a trial's last attempt, if that was stopped. Its worker hears of that, and only then sends its files.
func (db *DB) LastStopped(ctx context.Context, trial string) (a Attempt, found bool, err error) {
	return first(db.query(ctx), func(a *Attempt) []any { return []any{&a.Number, &a.Claim} },
		`SELECT number, claim FROM trials t JOIN attempts a ON a.trial = t.key AND a.number = t.attempts WHERE t.id = ? AND a.outcome = ?`, trial, AttemptStopped)
}

// ObjectsInUse lists the keys that start with prefix and are some trial's checkpoint, or the archive of its files.
func (db *DB) ObjectsInUse(ctx context.Context, prefix string) ([]string, error) {
	return all(db.query(ctx), one[string], `SELECT object FROM checkpoints WHERE object >= ?1 AND object < ?1 || '~'
		UNION SELECT archive FROM trials WHERE archive != '' AND archive >= ?1 AND archive < ?1 || '~' ORDER BY 1`, prefix)
}

// Discard marks a key in the checkpoint store for removal, unless it is in use.
func (tx *Tx) Discard(object string) error {
	return tx.exec(`INSERT INTO litter (object) VALUES (?)`, object)
}

// Cleared forgets the garbage up to and including seq, once that has been removed.
func (tx *Tx) Cleared(seq int64) error { return tx.exec(`DELETE FROM litter WHERE seq <= ?`, seq) }
