package store

import "context"

// Saved is how far a built-in trial's checkpoints reach.
type Saved struct {
	Lineage     string
	Step, Steps int
}

// SavedSteps lists the built-in trials that have a checkpoint, by lineage.
func (db *DB) SavedSteps(ctx context.Context) (map[string][]Saved, error) {
	rows, err := all(db.query(ctx), func(s *Saved) []any { return []any{&s.Lineage, &s.Step, &s.Steps} },
		`SELECT t.lineage, max(c.step), t.steps FROM trials t JOIN checkpoints c ON c.trial = t.key
		WHERE t.lineage IS NOT NULL GROUP BY t.key`)
	saved := map[string][]Saved{}
	for _, row := range rows {
		saved[row.Lineage] = append(saved[row.Lineage], row)
	}
	return saved, err
}
