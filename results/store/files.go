package store

import "context"

// KeepFiles records the size and place of what a trial has written, unless a later attempt has begun.
func (tx *Tx) KeepFiles(trial, folder string, attempt int, bytes int64, archive string) error {
	const current = ` WHERE id = ?1 AND folder = ?2 AND attempts = ?3`
	// Both the old key and the new become garbage: clean-up spares whichever the trial refers to.
	tx.do(`INSERT INTO litter (object) SELECT archive FROM (SELECT archive FROM trials`+current+` UNION SELECT ?4) WHERE archive != ''`,
		trial, folder, attempt, archive)
	return tx.exec(`UPDATE trials SET folder_bytes = ?4, archive = ?5`+current, trial, folder, attempt, bytes, archive)
}

// FileBytes is the size of what a sweep's trials wrote, those that it has replaced included.
func (db *DB) FileBytes(ctx context.Context, sweep int64) (int64, error) {
	return single(db.query(ctx), one[int64], `SELECT coalesce(sum(folder_bytes), 0) FROM trials INDEXED BY trials_with_files WHERE folder_bytes > 0
		AND (EXISTS (SELECT 1 FROM sweep_trials WHERE sweep = ?1 AND trial = key) OR EXISTS (SELECT 1 FROM replaced_trials WHERE sweep = ?1 AND trial = key))`, sweep)
}
