package results

import (
	"context"
	"database/sql"
	"errors"
)

// querier is a pool or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each scans every row of a query into fields, and calls found after each.
func each(ctx context.Context, q querier, fields []any, found func(), query string, args ...any) (err error) {
	// The driver is several times slower under a context that can be cancelled.
	rows, err := q.QueryContext(context.WithoutCancel(ctx), query, args...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		if err := errors.Join(ctx.Err(), rows.Scan(fields...)); err != nil {
			return err
		}
		found()
	}
	return rows.Err()
}
