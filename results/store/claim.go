package store

import (
	"context"
	"time"
)

// CheckpointClaim is the row of the table checkpoint_claim.
type CheckpointClaim struct {
	Folder, Mark, PreviousMark string
	Inode, Changed             int64
}

// CheckpointClaim gives the zero value for a home that no coordinator has run since that table was added.
func (db *DB) CheckpointClaim(ctx context.Context) (CheckpointClaim, error) {
	return single(db.query(ctx), func(c *CheckpointClaim) []any {
		return []any{&c.Folder, &c.Mark, &c.PreviousMark, &c.Inode, &c.Changed}
	}, `SELECT folder, mark, previous_mark, inode, changed FROM checkpoint_claim`)
}

// ClaimCheckpoints replaces the claim.
func (tx *Tx) ClaimCheckpoints(c CheckpointClaim) error {
	return tx.exec(`REPLACE INTO checkpoint_claim (rowid, folder, mark, previous_mark, inode, changed) VALUES (1, ?, ?, ?, ?, ?)`,
		c.Folder, c.Mark, c.PreviousMark, c.Inode, c.Changed)
}

// LastStart is when the latest attempt began, or the zero time.
func (db *DB) LastStart(ctx context.Context) (time.Time, error) {
	return single(db.query(ctx), one[time.Time], `SELECT started FROM attempts ORDER BY started DESC LIMIT 1`)
}
