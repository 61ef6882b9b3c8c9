package store

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// migrations names the scripts in order: the nth takes a file from format n-1 to n. A released one never changes.
var migrations, _ = fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is valid

// Version is the format of results.db, kept in the file as its user_version.
var Version = len(migrations)

// migrate runs the scripts that the file lacks in one transaction, so a kill leaves the format that it had.
func (w *writer) migrate(path string) error {
	ctx := context.Background()
	return w.update(func(*Tx) error {
		version, err := checkVersion(w.conn.QueryRowContext(ctx, versionQuery), path) // another process may have got there first
		if err != nil {
			return err
		}
		for _, name := range migrations[version:] {
			script, _ := migrationFiles.ReadFile(name) // it is embedded
			if _, err := w.conn.ExecContext(ctx, string(script)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		_, err = w.conn.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, Version))
		return err
	})
}
