package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Code is a snapshot of a program's project.
type Code struct {
	Snapshot    string // its id
	Fingerprint string // equal for snapshots with the same code
	Manifest    []byte
	Hashes      []string                          // of its contents
	Read        func(hash string) ([]byte, error) // is called for those that are not stored yet
}

const addContent = `INSERT OR IGNORE INTO contents VALUES (?, coalesce(?, x''))`

// SetCode stores a snapshot, and has a sweep's next attempts run it.
func (tx *Tx) SetCode(sweep int64, code Code) error {
	fresh, err := tx.change(`INSERT OR IGNORE INTO snapshots VALUES (?, ?)`, code.Snapshot, string(code.Manifest))
	if err != nil {
		return err
	}
	if fresh > 0 {
		hashes, err := lacking(tx.query, code.Hashes)
		if err != nil {
			return err
		}
		for _, hash := range hashes {
			content, err := code.Read(hash)
			if err != nil {
				return err
			}
			tx.do(addContent, hash, content)
		}
	}
	return tx.exec(`UPDATE sweeps SET snapshot = ?2, code = ?3, revision = revision + 1, edits = edits + 1 WHERE key = ?1 AND snapshot != ?2`,
		sweep, code.Snapshot, code.Fingerprint)
}

// Manifest lists the files of a snapshot, as JSON.
func (db *DB) Manifest(ctx context.Context, snapshot string) ([]byte, error) {
	return single(db.query(ctx), one[[]byte], `SELECT manifest FROM snapshots WHERE id = ?`, snapshot)
}

// Commit is git's commit at the time of a snapshot.
func (tx *Tx) Commit(snapshot string) (string, error) {
	return single(tx.query, one[string], `SELECT manifest ->> 'Commit' FROM snapshots WHERE id = ?`, snapshot)
}

// Contents gives those of the first of some hashes, until they make up so many bytes. It leaves out what is not stored.
func (db *DB) Contents(ctx context.Context, hashes []string, bytes int) (map[string][]byte, error) {
	list, _ := json.Marshal(append([]string{}, hashes...)) // text always marshals
	contents := map[string][]byte{}
	var hash string
	var content []byte
	return contents, each(db.query(ctx), []any{&hash, &content}, func() { contents[hash] = content }, `SELECT hash, content FROM contents WHERE hash IN (
		SELECT hash FROM (SELECT hash, sum(size) OVER (ORDER BY position) - size AS before FROM (
			SELECT hash, j.key AS position, length(content) AS size FROM json_each(?) j JOIN contents ON hash = j.value))
		WHERE before < ?)`, string(list), bytes)
}

// Content gives one file of any snapshot.
func (db *DB) Content(ctx context.Context, hash string) (content []byte, found bool, err error) {
	err = each(db.query(ctx), []any{&content}, func() { found = true }, `SELECT content FROM contents WHERE hash = ?`, hash)
	return content, found, err
}

// AddContents stores files ahead of their snapshot.
func (tx *Tx) AddContents(contents [][]byte) error {
	for _, content := range contents {
		if err := tx.exec(addContent, fmt.Sprintf("%x", sha256.Sum256(content)), content); err != nil {
			return err
		}
	}
	return nil
}

// Lacking gives those of some hashes whose contents are not stored.
func (db *DB) Lacking(ctx context.Context, hashes []string) ([]string, error) {
	return lacking(db.query(ctx), hashes)
}

func lacking(run querier, hashes []string) ([]string, error) {
	list, _ := json.Marshal(append([]string{}, hashes...)) // text always marshals
	return all(run, one[string], `SELECT value FROM json_each(?) WHERE value NOT IN (SELECT hash FROM contents)`, string(list))
}

// CodeHashes gives the hashes by path behind the fingerprint of a sweep that was stored without a snapshot.
func (db *DB) CodeHashes(ctx context.Context, fingerprint string) (hashes map[string]string, err error) {
	return single(db.query(ctx), func(m *map[string]string) []any { return []any{decoded{m}} }, `SELECT files FROM code WHERE fingerprint = ?`, fingerprint)
}
