package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/usage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func TestOpensInAFolderOfAnyName(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "50% of a?b#c é")
	check(t, os.Mkdir(dir, 0o700))
	path := filepath.Join(dir, "results.db")
	if _, err := OpenReadOnly(path); !errors.Is(err, ErrEmpty) {
		t.Fatalf("without a file: %v", err)
	}
	open(t, path)
	reader, err := OpenReadOnly(path)
	check(t, err)
	for _, view := range []string{"results", "metrics", "provenance", "last_values"} {
		var rows int
		check(t, reader.DB().QueryRow("SELECT count(*) FROM "+view).Scan(&rows))
	}
	if _, err := reader.DB().Exec("DELETE FROM trials"); err == nil {
		t.Error("a reader could write")
	}
	check(t, reader.Close())
}

func TestRefusesANewerFormat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.db")
	check(t, open(t, path).Update(func(tx *Tx) error { return tx.exec("PRAGMA user_version = 99") }))
	for _, open := range []func(string) (*DB, error){Open, OpenReadOnly} {
		if _, err := open(path); !usage.Is(err) || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAHomeThatMovesToANetworkLeavesWAL(t *testing.T) {
	path := filepath.Join(t.TempDir(), "results.db")
	for _, want := range []string{"wal", "delete", "wal"} {
		db, err := openOn(want == "delete", path)
		check(t, err)
		var journal string
		var synchronous int
		check(t, db.DB().QueryRow("PRAGMA journal_mode").Scan(&journal))
		check(t, db.writer.conn.QueryRowContext(t.Context(), "PRAGMA synchronous").Scan(&synchronous))
		if journal != want || synchronous < 2 {
			t.Errorf("journal %s, want %s; synchronous %d", journal, want, synchronous)
		}
		check(t, db.Close())
	}
}
