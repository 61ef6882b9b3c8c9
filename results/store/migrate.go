package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/mattn/go-sqlite3"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations names the scripts in order: the nth takes a file from format n-1 to n. A released one never changes.
var migrations, _ = fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is valid

// Version is the format of results.db, kept in the file as its user_version.
var Version = len(migrations)

// migrate runs the scripts that a database lacks in one transaction, so a kill leaves the format that it had.
// After an error the connection must be closed, which rolls back.
func migrate(conn *sqlite3.SQLiteConn) error {
	// With foreign keys on, a script that rebuilds a table would delete the rows that refer to it.
	if _, err := conn.Exec("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE", nil); err != nil {
		return err
	}
	version, err := formatOf(conn) // another process may have got there first
	if err != nil {
		return err
	}
	for ; version < Version; version++ {
		script, _ := migrationFiles.ReadFile(migrations[version]) // it is embedded
		if _, err := conn.Exec(string(script), nil); err != nil {
			return fmt.Errorf("%s: %w", migrations[version], err)
		}
	}
	if err := digestAll(conn); err != nil {
		return err
	}
	_, err = conn.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT; PRAGMA foreign_keys = ON", applicationID, version), nil)
	return err
}

func formatOf(conn *sqlite3.SQLiteConn) (int, error) {
	rows, err := conn.Query("PRAGMA user_version", nil)
	if err != nil {
		return 0, err
	}
	row := make([]driver.Value, 1)
	err = errors.Join(rows.Next(row), rows.Close())
	version, _ := row[0].(int64)
	return int(version), err
}

// Outdated reports whether path is a database of an earlier format, which Open would migrate.
func Outdated(path string) bool {
	pool, err := sql.Open("sqlite3", readSource(path))
	if err != nil {
		return false
	}
	defer func() { _ = pool.Close() }() // it only read
	version, err := checkVersion(pool.QueryRow(versionQuery), path)
	return err == nil && version > 0 && version < Version
}

// migrating is the path of a database of an earlier format that must stay as it is. Each connection is to
// a migrated copy, in a temporary file that SQLite deletes.
type migrating string

func (migrating) Driver() driver.Driver { return &sqlite3.SQLiteDriver{} }

func (m migrating) Connect(context.Context) (driver.Conn, error) {
	began := time.Now()
	opened, err := m.Driver().Open(readSource(string(m)))
	if err != nil {
		return nil, err
	}
	original := opened.(*sqlite3.SQLiteConn)
	if version, err := formatOf(original); err == nil && version >= Version {
		return original, nil
	}
	defer func() { _ = original.Close() }() // it only read
	if opened, err = m.Driver().Open(""); err != nil {
		return nil, err
	}
	c := &migratedCopy{SQLiteConn: opened.(*sqlite3.SQLiteConn), frozen: frozen(string(m))}
	if err := c.fill(original); err != nil {
		return nil, errors.Join(fmt.Errorf("reading %s through a temporary copy: %w", m, err), c.Close())
	}
	c.stale = time.Now().Add(time.Second + 10*time.Since(began))
	return c, nil
}

type migratedCopy struct {
	*sqlite3.SQLiteConn
	frozen bool
	stale  time.Time
}

func (c *migratedCopy) fill(original *sqlite3.SQLiteConn) error {
	backup, err := c.Backup("main", original, "main")
	if err != nil {
		return err
	}
	for done := false; !done && err == nil; {
		done, err = backup.Step(-1)
	}
	if err = errors.Join(err, backup.Finish()); err == nil {
		err = migrate(c.SQLiteConn)
	}
	if err == nil {
		_, err = c.Exec("PRAGMA query_only = 1", nil)
	}
	return err
}

// ResetSession has the pool take a new copy now and then, so that a dashboard keeps up.
func (c *migratedCopy) ResetSession(context.Context) error {
	if !c.frozen && time.Now().After(c.stale) {
		return driver.ErrBadConn
	}
	return nil
}
