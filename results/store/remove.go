package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mattn/go-sqlite3"
)

// A sweep is removed in transactions that are as small as the disk demands, since each needs room in the journal.
// Its trials first lose their ids, so that no sweep can take up one that is half deleted.
const removed = `id >= '-' AND id < '.'`

// unused is the condition that no sweep has a row of trials.
const unused = `NOT EXISTS (SELECT 1 FROM sweep_trials WHERE trial = key)
	AND NOT EXISTS (SELECT 1 FROM replaced_trials WHERE trial = key)`

const (
	fewestRows, mostRows = 16, 1 << 20 // in one transaction
	// turn is about how long one lasts while trials run, whose commits have to wait for it.
	turn = 10 * time.Millisecond
)

// Detach takes as many trials out of a sweep as there is room for, and deletes the sweep with its last one. It counts
// those that no other sweep has, and leaves them to Purge.
func (db *DB) Detach(sweep int64) (trials int, gone bool, err error) {
	// This adds rows of garbage, so the database must have room to grow beside the journal.
	most := int(min(mostRows, max(1, Room(db.writer.dir)>>14)))
	err = db.squeeze(&most, func(tx *Tx) error {
		if tx.anyRunning() {
			most = min(most, 200)
		}
		keys, err := all(tx.query, one[int64], `SELECT trial FROM sweep_trials WHERE sweep = ?1
			UNION ALL SELECT trial FROM replaced_trials WHERE sweep = ?1 LIMIT ?2`, sweep, most)
		if err != nil {
			return err
		}
		if trials, err = tx.detach(sweep, keys); err != nil {
			return err
		}
		if gone = len(keys) < most; gone {
			return tx.exec(`DELETE FROM sweeps WHERE key = ?`, sweep)
		}
		return tx.exec(`UPDATE sweeps SET state = 'cancelled', reason = 'it is partly removed', edits = edits + 1 WHERE key = ?`, sweep)
	})
	return trials, gone, err
}

func (tx *Tx) detach(sweep int64, keys []int64) (trials int, err error) {
	list, _ := json.Marshal(keys) // numbers always encode
	const listed = ` IN (SELECT value FROM json_each(?2))`
	const doomed = ` FROM trials WHERE key` + listed + ` AND ` + unused
	for _, query := range []string{
		`DELETE FROM sweep_trials WHERE sweep = ?1 AND trial` + listed,
		`DELETE FROM replaced_trials WHERE sweep = ?1 AND trial` + listed,
		`INSERT INTO litter (trial, attempt) SELECT id, attempts` + doomed + ` AND attempts > 0`,
		`INSERT INTO litter (object) SELECT archive` + doomed + ` AND archive != ''`,
		`DELETE FROM checkpoints WHERE trial IN (SELECT key` + doomed + `)`,
		`DELETE FROM attempts WHERE trial IN (SELECT key` + doomed + `)`,
		`UPDATE trials SET id = '-' || key, lineage = NULL, archive = '', state = 'failed' WHERE key IN (SELECT key` + doomed + `)`,
	} {
		if trials, err = tx.change(query, sweep, string(list)); err != nil {
			return 0, err
		}
	}
	return trials, nil
}

// Detached lists the folders of the trials that await Purge. It has "" for one without a folder of its own.
func (db *DB) Detached(ctx context.Context) ([]string, error) {
	return all(db.query(ctx), one[string], `SELECT DISTINCT iif(folder IN (SELECT folder FROM trials WHERE NOT (`+removed+`)), '', folder)
		FROM trials WHERE `+removed)
}

// Purge deletes the trials that Detach left, and the code that nothing names. It gives their room back to the file system.
func (db *DB) Purge(ctx context.Context) error {
	queries, err := all(db.query(ctx), one[string], `SELECT format('DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s WHERE trial IN (SELECT key FROM trials WHERE %s) LIMIT ?)',
			name, keys, keys, name, ?)
		FROM (SELECT t.name, group_concat(c.name) AS keys FROM sqlite_schema t, pragma_foreign_key_list(t.name) f, pragma_table_info(t.name) c
			WHERE t.type = 'table' AND f."table" = 'trials' AND f."from" = 'trial' AND c.pk GROUP BY t.name)`, removed)
	if err != nil {
		return err
	}
	for _, query := range append(queries,
		`DELETE FROM trials WHERE key IN (SELECT key FROM trials WHERE `+removed+` LIMIT ?)`,
		`DELETE FROM snapshots WHERE id IN (SELECT id FROM snapshots EXCEPT SELECT snapshot FROM sweeps EXCEPT SELECT snapshot FROM attempts LIMIT ?)`,
		`DELETE FROM contents WHERE hash IN (SELECT hash FROM contents
			EXCEPT SELECT f.value ->> 'Hash' FROM snapshots, json_each(manifest, '$.Files') f LIMIT ?)`,
	) {
		if err := db.repeat(ctx, func(tx *Tx, most int) (int, error) { return tx.change(query, most) }); err != nil {
			return err
		}
	}
	err = db.repeat(ctx, func(tx *Tx, most int) (int, error) {
		pages, err := all(tx.query, func(*struct{}) []any { return nil }, fmt.Sprintf(`PRAGMA incremental_vacuum(%d)`, most)) // a row for each
		return len(pages), err
	})
	db.writer.emptyLog()
	return err
}

// repeat runs step until it handles fewer rows than most, which means that none is left.
func (db *DB) repeat(ctx context.Context, step func(tx *Tx, most int) (int, error)) error {
	for most := fewestRows; ctx.Err() == nil; {
		var done int
		var took time.Duration
		var shared bool
		asked, began := most, time.Now()
		err := db.squeeze(&most, func(tx *Tx) (err error) {
			began := time.Now()
			done, err = step(tx, most)
			took, shared = time.Since(began), tx.anyRunning()
			return err
		})
		if err != nil || done < most {
			return err
		}
		switch {
		case most < asked: // the disk is nearly full
			most += most/8 + 1
		case shared && took > turn:
			most = max(min(most, fewestRows), most/2)
		case !shared || took < turn/2:
			most = min(mostRows, 2*most)
		}
		if shared { // SQLite has no queue of writers: one that waits looks again after about as long as it has waited
			time.Sleep(min(time.Since(began), time.Second) + turn)
		}
	}
	return ctx.Err()
}

func (tx *Tx) anyRunning() bool {
	running, _ := single(tx.query, one[bool], `SELECT 1 FROM attempts WHERE outcome IS NULL LIMIT 1`) // it only sets the pace
	return running
}

// squeeze runs an update, and again with a smaller most for as long as the disk has no room for it.
func (db *DB) squeeze(most *int, apply func(*Tx) error) error {
	for ; ; *most = max(1, *most/4) {
		db.writer.emptyLog()
		err := db.Update(apply)
		// A quota, or no room for the log's index, is an I/O error to SQLite.
		failure, _ := errors.AsType[sqlite3.Error](err)
		if *most == 1 || failure.Code != sqlite3.ErrFull && failure.Code != sqlite3.ErrIoErr {
			return err
		}
	}
}

// emptyLog moves the write-ahead log into the database. If the disk is nearly full, it waits for readers so that it can truncate the log.
func (w *writer) emptyLog() {
	w.turn.Lock()
	defer w.turn.Unlock()
	mode := "PASSIVE"
	if Room(w.dir) < 64<<20 {
		mode = "TRUNCATE"
	}
	w.fence()
	_, _ = w.conn.ExecContext(context.Background(), "PRAGMA wal_checkpoint("+mode+")") // the next update tells of a fault
}

// SoleCheckpoints lists the checkpoints that only the named sweeps use, or none if a name is unknown. It reads
// any format and needs no room on the disk, but it waits until nobody else has the database open.
func SoleCheckpoints(path string, sweeps []string) ([]string, error) {
	pool, err := sql.Open("sqlite3", source(path, "mode=rw&_locking_mode=EXCLUSIVE")) // the log's index is then in memory
	if err != nil {
		return nil, err
	}
	defer func() { _ = pool.Close() }() // it only read
	names, _ := json.Marshal(sweeps)    // strings always encode
	return all(pool.Query, one[string], `SELECT object FROM checkpoints
		JOIN (SELECT sweep, trial FROM sweep_trials UNION SELECT sweep, trial FROM replaced_trials) USING (trial) JOIN sweeps ON key = sweep
		WHERE NOT EXISTS (SELECT value FROM json_each(?1) EXCEPT SELECT name FROM sweeps)
		GROUP BY object HAVING min(name IN (SELECT value FROM json_each(?1)))`, string(names))
}
