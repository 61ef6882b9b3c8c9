package store

import (
	"context"
	"encoding/json"
)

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
			WHERE m.sweep = ? AND m.trial IN (SELECT value FROM json_each(?)) AND x.step <= coalesce(m.end_step, x.step) GROUP BY x.trial, x.name)
		JOIN texts USING (trial, name, step)`, sweep, string(keys))
}
