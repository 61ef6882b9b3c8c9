package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// Worker is a row of the table workers.
type Worker struct {
	Name     string
	Host     string
	PID      int
	Devices  []string // one for each slot
	Version  string
	Refusals map[string]string // by sweep
	Seen     time.Time
}

// Workers lists those that are in touch with the coordinator, or were when it was killed.
func (db *DB) Workers(ctx context.Context) ([]Worker, error) {
	return all(db.query(ctx), func(w *Worker) []any {
		return []any{&w.Name, &w.Host, &w.PID, decoded{&w.Devices}, &w.Version, decoded{&w.Refusals}, &w.Seen}
	}, `SELECT name, host, pid, devices, version, refusals, seen FROM workers ORDER BY name`)
}

// SetWorkers replaces the list of workers.
func (tx *Tx) SetWorkers(workers []Worker) error {
	tx.do(`DELETE FROM workers`)
	for _, w := range workers {
		devices, _ := json.Marshal(append([]string{}, w.Devices...)) // strings always encode
		refusals, _ := json.Marshal(w.Refusals)
		tx.do(`INSERT INTO workers VALUES (?, ?, ?, ?, ?, ?, coalesce(nullif(?, 'null'), '{}'), ?)`,
			w.Name, w.Host, w.PID, len(w.Devices), string(devices), w.Version, string(refusals), w.Seen.UTC().Format(timeLayout))
	}
	return tx.failed
}

// decoded scans a column of JSON.
type decoded struct{ into any }

func (d decoded) Scan(column any) error { return json.Unmarshal(fmt.Append(nil, column), d.into) }
