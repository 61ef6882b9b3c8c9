package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/mattn/go-sqlite3"

	"ablate/sweeps"
)

// Digest is a hash of all of a trial's points, timings aside. It is empty if there is nothing to compare yet.
type Digest string

// Agree reports whether there are several trials, and all are copies of one run.
func Agree(digests ...Digest) bool {
	return len(digests) > 1 && digests[0] != "" && !slices.ContainsFunc(digests, func(d Digest) bool { return d != digests[0] })
}

// selectDigest is the Digest of a row m of sweep_trials, given its row t of trials and its latest attempt a.
// The sweep's own metric counts even if it is a timing.
const selectDigest = `iif(a.digest != '' AND (m.state = 'done' OR m.state = 'stopped' AND t.step <= m.end_step),
	a.digest || quote((SELECT value FROM summaries WHERE trial = t.key AND name = (SELECT metric FROM sweeps WHERE key = m.sweep))), '')`

const saveDigest = `UPDATE attempts SET digest = ?2 WHERE trial = ?1 AND number = (SELECT attempts FROM trials WHERE key = ?1)`

// SaveDigest stores the digest of a trial that has just finished or been stopped, so that tables can compare trials without reading their points.
func (tx *Tx) SaveDigest(trial int64) error {
	digest, err := digestOf(tx.query, trial)
	if digest == "" || err != nil {
		return err
	}
	return tx.exec(saveDigest, trial, digest)
}

func digestOf(run querier, trial int64) (string, error) {
	names, err := all(run, one[string], `SELECT name FROM summaries WHERE trial = ? ORDER BY name`, trial)
	if err != nil {
		return "", err
	}
	hash, finite := sha256.New(), false
	for _, name := range slices.DeleteFunc(names, sweeps.IsTiming) {
		curve, err := all(run, pointFields, selectCurve, trial, name)
		if err != nil {
			return "", err
		}
		data := append(binary.AppendUvarint(nil, uint64(len(name))), name...)
		data = binary.AppendUvarint(data, uint64(len(curve)))
		for _, p := range curve {
			data = binary.BigEndian.AppendUint64(binary.AppendVarint(data, p.Step), math.Float64bits(p.Value))
			finite = finite || math.Abs(p.Value) <= math.MaxFloat64
		}
		hash.Write(data)
	}
	if !finite { // different runs diverge alike
		return "", nil
	}
	return hex.EncodeToString(hash.Sum(nil)[:16]), nil
}

// digestAll is the part of a migration that SQL cannot do: it computes the digests that an earlier format lacked.
func digestAll(conn *sqlite3.SQLiteConn) error {
	pool := sql.OpenDB(borrowed{conn})
	defer func() { _ = pool.Close() }() // the connection stays open
	trials, err := all(pool.Query, one[int64], `SELECT t.key FROM trials t JOIN attempts a ON a.trial = t.key AND a.number = t.attempts
		WHERE a.digest = '' AND a.outcome IN ('done', 'stopped')`)
	for i := 0; err == nil && i < len(trials); i++ {
		var digest string
		if digest, err = digestOf(pool.Query, trials[i]); err == nil {
			_, err = pool.Exec(saveDigest, trials[i], digest)
		}
	}
	return err
}

// borrowed lends database/sql a connection that is in the middle of a transaction.
type borrowed struct{ *sqlite3.SQLiteConn }

func (b borrowed) Connect(context.Context) (driver.Conn, error) { return b, nil }
func (borrowed) Driver() driver.Driver                          { return &sqlite3.SQLiteDriver{} }
func (borrowed) Close() error                                   { return nil }

// endedSeeds finishes a query for the configurations of sweep ?1 that have several seeds, none of them still to run.
const endedSeeds = ` GROUP BY config HAVING count(*) > 1 AND NOT max(state IN ('queued', 'running')) `

// FirstAreCopies reports whether a trial has just completed the sweep's nth configuration of several seeds,
// and in each of those n configurations all seeds gave the same results.
func (tx *Tx) FirstAreCopies(sweep, trial int64, n int) (bool, error) {
	_, last, err := first(tx.query, one[string], `SELECT config FROM sweep_trials INDEXED BY sweep_trials_by_config
		WHERE sweep = ?1 AND config = (SELECT config FROM sweep_trials WHERE sweep = ?1 AND trial = ?2)`+endedSeeds, sweep, trial)
	if !last {
		return false, err
	}
	configs, err := all(tx.query, one[string], `SELECT config FROM sweep_trials WHERE sweep = ?1`+endedSeeds+`AND max(state = 'done') LIMIT ?2`, sweep, n+1)
	if len(configs) != n {
		return false, err
	}
	for _, config := range configs {
		digests, err := all(tx.query, one[Digest], `SELECT `+selectDigest+` FROM sweep_trials m JOIN trials t ON t.key = m.trial
			JOIN attempts a ON a.trial = t.key AND a.number = t.attempts WHERE m.sweep = ? AND m.config = ? AND m.state = 'done'`, sweep, config)
		if !Agree(digests...) {
			return false, err
		}
	}
	return true, nil
}
