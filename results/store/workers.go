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
	Job      string   // in SLURM, if any
	Slots    int      // more than Devices, if a sweep's trials need less than one each
	Devices  []string // one for each slot
	Version  string
	Refusals map[string]string // by sweep
	Seen     time.Time
}

// Workers lists those that are in touch with the coordinator, or were when it was killed.
func (db *DB) Workers(ctx context.Context) ([]Worker, error) {
	return all(db.query(ctx), func(w *Worker) []any {
		return []any{&w.Name, &w.Host, &w.PID, &w.Job, &w.Slots, decoded{&w.Devices}, &w.Version, decoded{&w.Refusals}, &w.Seen}
	}, `SELECT name, host, pid, job, slots, devices, version, refusals, seen FROM workers ORDER BY name`)
}

// SetWorkers replaces the list of workers.
func (tx *Tx) SetWorkers(workers []Worker) error {
	tx.do(`DELETE FROM workers`)
	for _, w := range workers {
		devices, _ := json.Marshal(append([]string{}, w.Devices...)) // strings always encode
		refusals, _ := json.Marshal(w.Refusals)
		tx.do(`INSERT INTO workers VALUES (?, ?, ?, ?, ?, ?, coalesce(nullif(?, 'null'), '{}'), ?, ?)`,
			w.Name, w.Host, w.PID, w.Slots, string(devices), w.Version, string(refusals), w.Seen.UTC().Format(timeLayout), w.Job)
	}
	return tx.failed
}

// decoded scans a column of JSON.
type decoded struct{ into any }

func (d decoded) Scan(column any) error { return json.Unmarshal(fmt.Append(nil, column), d.into) }
