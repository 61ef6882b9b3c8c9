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

// all scans each row into a T, at the addresses that fields gives.
func all[T any](run querier, fields func(*T) []any, query string, args ...any) (found []T, err error) {
	rows, err := run(query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

// first is all for a query of at most one row.
func first[T any](run querier, fields func(*T) []any, query string, args ...any) (row T, ok bool, err error) {
	rows, err := all(run, fields, query, args...)
	if len(rows) == 0 {
		return row, false, err
	}
	return rows[0], true, err
}

// one is the fields function of a single column.
func one[T any](value *T) []any { return []any{value} }
