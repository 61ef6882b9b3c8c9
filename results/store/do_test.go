package store

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestAFailedStatementFailsItsUpdateAndNoOther(t *testing.T) {
	db := open(t, filepath.Join(t.TempDir(), "results.db"))
	err := db.Update(func(tx *Tx) error {
		tx.do(`INSERT INTO litter (object) VALUES ('before')`)
		tx.do(`DELETE FROM missing`)
		tx.do(`INSERT INTO litter (object) VALUES ('after')`)
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "missing") {
		t.Fatalf("the update gave %v", err)
	}
	check(t, db.Update(func(tx *Tx) error { return tx.Discard("next") }))
	if kept := column(t, db.DB(), `SELECT object FROM litter`); len(kept) != 1 || kept[0] != "next" {
		t.Errorf("the table holds %q", kept)
	}
}
