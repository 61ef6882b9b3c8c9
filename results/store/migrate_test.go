package store

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// firstFormat copies a database that the first release wrote, and opens it as that release would.
func firstFormat(t *testing.T) (path string, db *sql.DB) {
	content, err := os.ReadFile("../../e2e/testdata/project-1/home/results.db")
	check(t, err)
	path = filepath.Join(t.TempDir(), "results.db")
	check(t, os.WriteFile(path, content, 0o644))
	db, err = sql.Open("sqlite3", source(path, ""))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return path, db
}

func column(t *testing.T, db *sql.DB, query string) []string {
	t.Helper()
	values, err := all(db.Query, one[string], query)
	check(t, err)
	return values
}

func schemaOf(t *testing.T, db *sql.DB) []string {
	return column(t, db, `SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name`)
}

// rowsOf gives, for each table, a query of the columns that it has now and the rows that it returns.
func rowsOf(t *testing.T, db *sql.DB) map[string][]string {
	rows := map[string][]string{}
	for _, table := range column(t, db, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'`) {
		columns := column(t, db, `SELECT 'quote(' || name || ')' FROM pragma_table_info('`+table+`')`)
		query := fmt.Sprintf("SELECT %s FROM %s ORDER BY 1", strings.Join(columns, " || ',' || "), table)
		rows[query] = column(t, db, query)
	}
	return rows
}

func checkMigrated(t *testing.T, db *sql.DB, schema []string, rows map[string][]string) {
	t.Helper()
	if got := schemaOf(t, db); !slices.Equal(got, schema) {
		t.Fatalf("the schema differs from a new database's:\n%s", strings.Join(got, "\n"))
	}
	for query, want := range rows {
		if got := column(t, db, query); !slices.Equal(got, want) {
			t.Fatalf("%s gave %q, and now %q", query, want, got)
		}
	}
	if faults := column(t, db, `SELECT * FROM pragma_integrity_check UNION ALL SELECT "table" FROM pragma_foreign_key_check`); !slices.Equal(faults, []string{"ok"}) {
		t.Fatal(faults)
	}
}

func newSchema(t *testing.T) []string {
	return schemaOf(t, open(t, filepath.Join(t.TempDir(), "results.db")).DB())
}

func TestMigrationKeepsEveryRow(t *testing.T) {
	path, old := firstFormat(t)
	rows := rowsOf(t, old)
	if !Outdated(path) {
		t.Fatal("it passes for the present format")
	}
	db := open(t, path)
	checkMigrated(t, db.DB(), newSchema(t), rows)
	var enforced bool
	check(t, db.writer.conn.QueryRowContext(t.Context(), "PRAGMA foreign_keys").Scan(&enforced))
	if Outdated(path) || !enforced {
		t.Errorf("outdated: %v; foreign keys: %v", Outdated(path), enforced)
	}
}

func TestAReaderFollowsAnEarlierFormatAndLeavesItAlone(t *testing.T) {
	path, old := firstFormat(t)
	before, err := os.ReadFile(path)
	check(t, err)
	reader, err := OpenReadOnly(path)
	check(t, err)
	defer func() { check(t, reader.Close()) }()
	checkMigrated(t, reader.DB(), newSchema(t), rowsOf(t, old))
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) || !Outdated(path) {
		t.Error("reading changed it")
	}
	for _, reason := range []string{"before it is migrated", "after"} {
		_, err = old.Exec(`UPDATE sweeps SET reason = ?`, reason)
		check(t, err)
		for deadline := time.Now().Add(3 * time.Minute); column(t, reader.DB(), `SELECT reason FROM sweeps`)[0] != reason; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("the reader misses a change %s", reason)
			}
		}
		open(t, path)
	}
}

func TestAKilledMigrationLeavesOneFormatOrTheOther(t *testing.T) {
	if path := os.Getenv("ABLATE_TEST_MIGRATE"); path != "" {
		fmt.Println("starting")
		_, err := openOn(os.Getenv("ABLATE_TEST_NETWORK") == "true", path)
		fmt.Println(err)
		time.Sleep(time.Minute)
		return
	}
	_, old := firstFormat(t)
	rows, first, last := rowsOf(t, old), schemaOf(t, old), newSchema(t)
	random, limit, seen := rand.New(rand.NewPCG(1, 2)), time.Millisecond, map[bool]int{}
	for i := 0; i < 40 || len(seen) < 2; i++ {
		path, _ := firstFormat(t)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "ABLATE_TEST_MIGRATE="+path, fmt.Sprint("ABLATE_TEST_NETWORK=", i%2 == 0))
		output, err := child.StdoutPipe()
		check(t, err)
		check(t, child.Start())
		bufio.NewScanner(output).Scan()
		time.Sleep(time.Duration(random.Int64N(int64(limit))))
		check(t, child.Process.Kill())
		_ = child.Wait()

		left, err := sql.Open("sqlite3", source(path, ""))
		check(t, err)
		outdated := Outdated(path)
		checkMigrated(t, left, map[bool][]string{true: first, false: last}[outdated], rows)
		check(t, left.Close())
		checkMigrated(t, open(t, path).DB(), last, rows)
		// The kills close in on the moment of the commit, however fast the machine is.
		if seen[outdated]++; outdated {
			limit = limit * 3 / 2
		} else {
			limit = limit/2 + 1
		}
	}
}
