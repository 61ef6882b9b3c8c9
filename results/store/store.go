// Package store keeps sweeps, trials and their metrics in SQLite.
package store

import (
	"database/sql"

	_ "github.com/mattn/go-sqlite3" // the driver
)

// DB is an open results.db.
type DB struct{ sql *sql.DB }

// Open opens the database at path, creating it if needed.
func Open(path string) (*DB, error) {
	db, err := sql.Open("sqlite3", path+"?_journal_mode=WAL&_synchronous=FULL&_busy_timeout=10000")
	if err != nil {
		return nil, err
	}
	_, err = db.Exec(`CREATE TABLE IF NOT EXISTS metrics (
		trial TEXT, step INTEGER, name TEXT, value REAL, PRIMARY KEY (trial, name, step))`)
	return &DB{db}, err
}

// Record stores one value.
func (db *DB) Record(trial string, step int, name string, value float64) error {
	_, err := db.sql.Exec(`REPLACE INTO metrics VALUES (?, ?, ?, ?)`, trial, step, name, value)
	return err
}

// Last is a metric's value at its latest step.
func (db *DB) Last(trial, name string) (value float64, err error) {
	err = db.sql.QueryRow(`SELECT value FROM metrics WHERE trial = ? AND name = ? ORDER BY step DESC`, trial, name).Scan(&value)
	return value, err
}
