package store

import (
	"context"
	"encoding/json"
)

// SaveCode records which files, with which hashes, a code fingerprint covers.
func (tx *Tx) SaveCode(fingerprint string, files map[string]string) error {
	encoded, err := json.Marshal(files)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT OR IGNORE INTO code VALUES (?, ?)`, fingerprint, string(encoded))
}

// CodeFiles is the inverse of SaveCode.
func (db *DB) CodeFiles(ctx context.Context, fingerprint string) (map[string]string, error) {
	return codeFiles(db.query(ctx), fingerprint)
}

// CodeFiles is DB.CodeFiles within an update.
func (tx *Tx) CodeFiles(fingerprint string) (map[string]string, error) {
	return codeFiles(tx.query, fingerprint)
}

func codeFiles(query querier, fingerprint string) (files map[string]string, err error) {
	encoded, found, err := first(query, one[[]byte], `SELECT files FROM code WHERE fingerprint = ?`, fingerprint)
	if found {
		err = json.Unmarshal(encoded, &files)
	}
	return files, err
}

// ExpectCode makes a fingerprint the one that a sweep's attempts must have from now on.
func (tx *Tx) ExpectCode(sweep int64, fingerprint string) error {
	return tx.exec(`UPDATE sweeps SET code = ?2, revision = revision + 1 WHERE key = ?1 AND code != ?2`, sweep, fingerprint)
}

// PauseForCode pauses a sweep because a worker found other code. Its running attempts go on.
func (tx *Tx) PauseForCode(sweep int64, fingerprint, reason string) error {
	return tx.exec(`UPDATE sweeps SET state = 'paused', changed_code = ?, reason = ?, updated = ? WHERE key = ?`,
		fingerprint, reason, tx.now, sweep)
}

// Forget discards the results and checkpoints of a command's sweep, those of its earlier versions too,
// and leaves it with no trials. Their attempts go on being numbered, so that older ones stay fenced.
func (tx *Tx) Forget(sweep int64) error {
	if err := tx.exec(`INSERT OR IGNORE INTO replaced_trials SELECT sweep, trial, label FROM sweep_trials WHERE sweep = ?`, sweep); err != nil {
		return err
	}
	const its = ` IN (SELECT trial FROM replaced_trials WHERE sweep = ?)`
	for _, query := range []string{
		`DELETE FROM sweep_trials WHERE sweep = ?`,
		`INSERT INTO litter (trial, attempt) SELECT id, attempts FROM trials WHERE attempts > 0 AND key` + its,
		`UPDATE trials SET state = 'queued', step = 0, failures = 0, error = '' WHERE key` + its,
		`DELETE FROM attempts WHERE trial` + its,
		`DELETE FROM points WHERE trial` + its,
		`DELETE FROM summaries WHERE trial` + its,
		`DELETE FROM checkpoints WHERE trial` + its,
		`DELETE FROM logs WHERE trial` + its,
		`DELETE FROM media WHERE trial` + its,
	} {
		if err := tx.exec(query, sweep); err != nil {
			return err
		}
	}
	return nil
}
