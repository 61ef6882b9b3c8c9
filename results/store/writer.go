package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"
)

const timeLayout = "2006-01-02 15:04:05.000"

// writer owns the one connection that writes. Updates that arrive while a transaction is being
// synced share the next one, so the cost of a sync is divided among them.
type writer struct {
	dir        string
	pool       *sql.DB
	conn       *sql.Conn
	statements map[string]*sql.Stmt
	rollbacks  int
	fence      func()

	turn    sync.Mutex // held while the connection is in use
	mu      sync.Mutex // guards waiting
	waiting []*update
}

type update struct {
	apply func(*Tx) error
	done  bool // guarded by turn
	err   error
}

func openWriter(dir, source string) (*writer, error) {
	pool, err := sql.Open("sqlite3", source)
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &writer{dir: dir, pool: pool, conn: conn, statements: map[string]*sql.Stmt{}, fence: func() {}}, nil
}

// Update runs apply, and returns once its changes are on disk. If it returns an error, none of them
// are. Updates run one at a time, each seeing those before it; apply must not call Update.
func (db *DB) Update(apply func(*Tx) error) error {
	if db.writer == nil {
		return errors.New("the results are open for reading only")
	}
	return db.writer.update(apply)
}

// Fence has check called before each statement, read or write, of a database that is open for writing.
// It must be set while nothing else uses the database.
func (db *DB) Fence(check func()) { db.writer.fence = check }

func (w *writer) update(apply func(*Tx) error) error {
	mine := &update{apply: apply}
	w.mu.Lock()
	w.waiting = append(w.waiting, mine)
	w.mu.Unlock()

	w.turn.Lock()
	defer w.turn.Unlock()
	if !mine.done {
		w.mu.Lock()
		group := w.waiting
		w.waiting = nil
		w.mu.Unlock()
		w.commit(group)
	}
	return mine.err
}

func (w *writer) commit(group []*update) {
	tx := &Tx{w: w, now: time.Now().UTC().Format(timeLayout)}
	err := errors.New("an update panicked") // Temporal's SDK recovers, so the process may live on
	defer func() {
		if err != nil {
			w.rollbacks++
			_ = tx.exec("ROLLBACK") // after a full disk or an I/O error, SQLite has done so already
		}
		for _, u := range group {
			u.done, u.err = true, cmp.Or(u.err, err)
		}
	}()
	err = w.transact(tx, group)
}

func (w *writer) transact(tx *Tx, group []*update) error {
	if err := tx.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	if len(group) == 1 {
		if err := tx.run(group[0]); err != nil {
			return err
		}
		return tx.exec("COMMIT")
	}
	for _, u := range group {
		if err := tx.exec("SAVEPOINT one"); err != nil {
			return err
		}
		if u.err = tx.run(u); u.err != nil {
			w.rollbacks++
			if tx.exec("ROLLBACK TO one") != nil {
				return u.err // which ended the whole transaction
			}
		}
		if err := tx.exec("RELEASE one"); err != nil {
			return err
		}
	}
	return tx.exec("COMMIT")
}

func (w *writer) close() (err error) {
	w.turn.Lock()
	defer w.turn.Unlock()
	for _, statement := range w.statements {
		err = errors.Join(err, statement.Close())
	}
	return errors.Join(err, w.conn.Close(), w.pool.Close())
}

// Tx is one update's access to the database. It is valid until the update's function returns.
type Tx struct {
	w      *writer
	now    string
	failed error // of the first statement that do could not run
}

// Rollbacks counts the updates that were undone. What was remembered from an earlier update may
// be untrue once it has risen.
func (tx *Tx) Rollbacks() int { return tx.w.rollbacks }

func (tx *Tx) prepared(query string) (statement *sql.Stmt, err error) {
	if tx.failed != nil {
		return nil, tx.failed
	}
	tx.w.fence()
	if statement = tx.w.statements[query]; statement == nil {
		if statement, err = tx.w.conn.PrepareContext(context.Background(), query); err == nil {
			tx.w.statements[query] = statement
		}
	}
	return statement, err
}

// do is exec for a statement that others follow. If it fails, they do not run: they and the update return its error.
func (tx *Tx) do(query string, args ...any) { tx.failed = tx.exec(query, args...) }

// run applies one update, and leaves tx usable for the rollback and for the next update.
func (tx *Tx) run(u *update) error {
	defer func() { tx.failed = nil }()
	err := u.apply(tx)
	return cmp.Or(err, tx.failed)
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.change(query, args...)
	return err
}

// change runs a statement and counts the rows that it changed.
func (tx *Tx) change(query string, args ...any) (int, error) {
	statement, err := tx.prepared(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	rows, err := result.RowsAffected()
	return int(rows), err
}
