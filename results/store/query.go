package store

import (
	"context"
	"database/sql"
	"errors"
)

// querier runs a query, in an update or outside one.
type querier func(query string, args ...any) (*sql.Rows, error)

func (db *DB) query(ctx context.Context) querier {
	return func(query string, args ...any) (*sql.Rows, error) {
		if db.writer != nil {
			db.writer.fence()
		}
		return db.reader.QueryContext(ctx, query, args...)
	}
}

func (tx *Tx) query(query string, args ...any) (*sql.Rows, error) {
	statement, err := tx.prepared(query)
	if err != nil {
		return nil, err
	}
	return statement.Query(args...)
}

// snapshot gives a querier that sees the database at one moment, until end is called.
// It ignores cancellation, under which the driver is several times slower.
func (db *DB) snapshot(ctx context.Context) (run querier, end func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	tx, err := db.reader.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, nil, err
	}
	return tx.Query, func() { _ = tx.Rollback() }, nil // it wrote nothing
}

// each scans every row of a query into fields, and calls found after each.
func each(run querier, fields []any, found func(), query string, args ...any) (err error) {
	rows, err := run(query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		found()
	}
	return rows.Err()
}

// all scans each row into a T, at the addresses that fields gives.
func all[T any](run querier, fields func(*T) []any, query string, args ...any) (found []T, err error) {
	var row, blank T // each row starts blank, so that no two share what a scanner decodes into
	if err := each(run, fields(&row), func() { found, row = append(found, row), blank }, query, args...); err != nil {
		return nil, err
	}
	return found, nil
}

// first is all for a query of at most one row.
func first[T any](run querier, fields func(*T) []any, query string, args ...any) (row T, ok bool, err error) {
	rows, err := all(run, fields, query, args...)
	if len(rows) == 0 {
		return row, false, err
	}
	return rows[0], true, err
}

// single is first for callers to whom no row is as good as the zero value.
func single[T any](run querier, fields func(*T) []any, query string, args ...any) (T, error) {
	row, _, err := first(run, fields, query, args...)
	return row, err
}

// one is the fields function of a single column.
func one[T any](value *T) []any { return []any{value} }
