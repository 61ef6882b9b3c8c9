// Package store keeps sweeps, trials and their metrics in SQLite. The files in migrations/ describe the tables.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/mattn/go-sqlite3"

	"ablate/internal/usage"
)

// applicationID marks a SQLite file as ours: "ablt".
const applicationID = 0x61626c74

// ErrEmpty is OpenReadOnly's error for a database that is missing, or not yet set up.
var ErrEmpty = errors.New("no results yet")

// DB is an open results.db. It is safe for concurrent use.
type DB struct {
	// Killed, if set, picks the running attempts whose processes are known to be gone.
	Killed func(running []Attempt) []Attempt

	reader *sql.DB
	writer *writer // nil if read-only
}

// Open opens the database at path for reading and writing, creating or migrating it if needed.
func Open(path string) (*DB, error) { return openOn(OnNetwork(filepath.Dir(path)), path) }

func openOn(network bool, path string) (*DB, error) {
	journal := "WAL"
	if network {
		journal = "DELETE" // WAL's index is shared memory, which a network does not keep coherent
	}
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	// EXTRA is FULL with WAL. A rollback journal commits by being deleted, and only EXTRA syncs that.
	w, err := openWriter(filepath.Dir(path), source(path, "_synchronous=EXTRA&_foreign_keys=1&_txlock=immediate&_cache_size=-16000"))
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	db := &DB{writer: w}
	if err = w.prepareFile(path, journal); err == nil {
		db.reader, err = sql.Open("sqlite3", source(path, "_query_only=1&_stmt_cache_size=32"))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), w.close())
	}
	return db, nil
}

// makePrivate creates the file if need be, and closes it to other users. SQLite gives new journals the file's mode.
func makePrivate(path string) error {
	// Never an existing file: closing that would drop the locks that this process has on it.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		return file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return err
	}
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if info, err := os.Stat(path + suffix); err == nil && info.Mode()&0o077 != 0 {
			_ = os.Chmod(path+suffix, info.Mode()&0o700) // where the file system has modes
		}
	}
	return nil
}

// Readers is how many connections a read-only database keeps open.
const Readers = 4

// OpenReadOnly opens an existing database, whether or not another process is writing it.
// One of an earlier format reads as if it were migrated, and stays as it is.
func OpenReadOnly(path string) (*DB, error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, usage.Errorf("%w in %s", ErrEmpty, filepath.Dir(path))
	}
	reader, err := sql.Open("sqlite3", readSource(path))
	if err != nil {
		return nil, err
	}
	version, err := checkVersion(reader.QueryRow(versionQuery), path)
	if err == nil && version == 0 {
		err = usage.Errorf("%w in %s", ErrEmpty, filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	if version < Version {
		_ = reader.Close() // it only read
		reader = sql.OpenDB(migrating(path))
	}
	reader.SetMaxIdleConns(Readers)
	return &DB{reader: reader}, nil
}

func readSource(path string) string {
	if frozen(path) {
		return source(path, "immutable=1")
	}
	// Not mode=ro: such a connection cannot roll back the journal of a writer that was killed.
	return source(path, "mode=rw&_query_only=1&_stmt_cache_size=32")
}

// DB is the connection pool for queries. It refuses writes.
func (db *DB) DB() *sql.DB { return db.reader }

// Close waits for the writes under way.
func (db *DB) Close() error {
	err := db.reader.Close()
	if db.writer != nil {
		err = errors.Join(err, db.writer.close())
	}
	return err
}

func source(path, options string) string {
	return "file:" + (&url.URL{Path: path}).EscapedPath() + "?_busy_timeout=60000&" + options
}

const versionQuery = `SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
	FROM pragma_user_version, pragma_application_id`

// checkVersion returns 0 for a blank file.
func checkVersion(row *sql.Row, path string) (version int, err error) {
	var application, objects int
	switch err := row.Scan(&version, &application, &objects); {
	case err != nil:
		return 0, fmt.Errorf("reading %s: %w", path, err)
	case objects > 0 && application != applicationID:
		return 0, usage.Errorf("%s is another program's database", path)
	case version > Version:
		return 0, usage.Errorf("%s has format %d and this ablate reads up to %d: upgrade ablate", path, version, Version)
	}
	return version, nil
}

// prepareFile sets the journal mode and brings the file to this release's format.
func (w *writer) prepareFile(path, journal string) error {
	ctx := context.Background()
	version, err := checkVersion(w.conn.QueryRowContext(ctx, versionQuery), path)
	if err != nil {
		return err
	}
	settings := "PRAGMA journal_size_limit = 16000000; PRAGMA journal_mode = " + journal
	if version == 0 {
		settings = "PRAGMA auto_vacuum = INCREMENTAL; " + settings // only a blank file can be given it
	}
	if _, err := w.conn.ExecContext(ctx, settings); err != nil || version == Version {
		return err
	}
	return w.conn.Raw(func(conn any) error { return migrate(conn.(*sqlite3.SQLiteConn)) })
}

// Reader is all that tables, figures and the dashboard read. DB implements it, and so can a client on another host:
// every argument and result is a plain value that gob can encode.
type Reader interface {
	Sweeps(ctx context.Context) ([]SweepRow, error)
	FindSweep(ctx context.Context, name string) (SweepRow, error)
	Definition(ctx context.Context, sweep int64) (definition, manifest []byte, err error)
	Results(ctx context.Context, sweep int64, ids []string) ([]Result, error)
	ValuesAtBest(ctx context.Context, sweep int64, metric string, highest bool, only []string) (map[int64]map[string]float64, error)
	LatestTexts(ctx context.Context, sweep int64, trials []int64) ([]LatestText, error)
	Robustness(ctx context.Context, sweep int64) (map[int64][]Robustness, error)

	FindTrial(ctx context.Context, prefix string) (Trial, error)
	SweepsOf(ctx context.Context, trial int64) ([]string, error)
	Curves(ctx context.Context, trial int64, metrics []string, from, to int64) ([]Curve, error)
	Media(ctx context.Context, trial, to int64) ([]Medium, error)
	Medium(ctx context.Context, trial int64, name string, to int64) (Medium, error)
	History(ctx context.Context, trial int64) ([]AttemptRecord, error)
	Logs(ctx context.Context, trial int64) ([]Log, error)
}
