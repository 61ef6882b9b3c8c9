// Package resultstest fills a real results.db with made-up results, for tests and benchmarks.
package resultstest

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ablate/results"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/plan"
	"ablate/trainer/workload"
)

// Workloads are those of the stored sweeps.
var Workloads = sweeps.Workloads{workload.Trainer{}, command.Workload{}}

// Run is what becomes of a trial. The zero Run is done, with no values.
type Run struct {
	State   store.State
	Curves  map[string][]float64 // at steps 100, 200 and so on
	Media   map[string][]byte    // PNG or WAV files, at the last step
	Log     string
	Error   string
	Version string
}

// Open makes an empty database.
func Open(t testing.TB) *store.DB {
	t.Helper()
	return OpenAt(t, t.TempDir())
}

// OpenAt opens the database of a home folder.
func OpenAt(t testing.TB, home string) *store.DB {
	t.Helper()
	db, err := store.Open(filepath.Join(home, "results.db"))
	Check(t, err)
	t.Cleanup(func() { Check(t, db.Close()) })
	return db
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Add stores a sweep, given as its file's text or a built-in's name, and gives each trial the Run that
// run returns for it. It returns the sweep as it then reads.
func Add(t testing.TB, db *store.DB, sweep string, run func(*results.Trial) Run, set ...string) *results.Set {
	t.Helper()
	if strings.Contains(sweep, ":") {
		path := filepath.Join(t.TempDir(), "study.yaml")
		Check(t, os.WriteFile(path, []byte(sweep), 0o600))
		sweep = path
	}
	plan, err := plan.Prepare(t.Context(), plan.Request{Sweep: sweep, Set: set, Home: t.TempDir()}, plan.Sources{Workloads: Workloads})
	Check(t, err)
	Check(t, db.Update(func(tx *store.Tx) error { return save(tx, plan) }))
	planned := Load(t, db, plan.Sweep.Name)
	Check(t, db.Update(func(tx *store.Tx) error {
		trials, err := tx.SweepTrials(planned.Key)
		for i := 0; err == nil && i < len(trials); i++ {
			err = play(tx, planned, trials[i], run(planned.Trials[i]))
		}
		return err
	}))
	return Load(t, db, plan.Sweep.Name)
}

// Load reads a sweep.
func Load(t testing.TB, db *store.DB, name string) *results.Set {
	t.Helper()
	s, err := results.Load(t.Context(), db, Workloads, name)
	Check(t, err)
	return s
}

func save(tx *store.Tx, plan *plan.Plan) error {
	s := plan.Sweep
	row := store.SweepRow{Name: s.Name, Command: s.Command, Method: s.Method, Metric: s.Metric.Name, Goal: s.Metric.Goal}
	var manifest []byte
	if plan.Data != nil {
		row.Data, row.Synthetic = plan.Data.Fingerprint(), len(plan.Data.Synthetic()) > 0
		manifest, _ = json.Marshal(plan.Data) // plain fields always encode
	}
	row, err := tx.SaveSweep(row, s.Set, s.Definition(), manifest)
	if err != nil {
		return err
	}
	var trials []store.Planned
	for _, t := range plan.Trials {
		trials = append(trials, store.Planned{ID: t.ID, Params: t.Params, Seed: t.Seed, Steps: int64(t.Steps),
			Label: t.Label, Title: t.Title, Config: t.Configuration, Published: t.Published})
	}
	return tx.SetTrials(row, trials)
}

func play(tx *store.Tx, s *results.Set, m store.SweepTrial, run Run) error {
	if run.State == store.Queued || m.State != store.Queued {
		return nil
	}
	a := store.Attempt{Trial: m.Key, ID: m.ID, Number: m.Attempts + 1, Sweep: s.Name, Worker: "bench-1", Host: "bench", Device: "cpu",
		Version: cmp.Or(run.Version, "1"), Claim: s.Name + m.ID}
	errs := []error{tx.Begin(a), tx.AddLog(a, 0, []byte(run.Log))}
	var last int64
	for name, values := range run.Curves {
		points := make([]sweeps.Point, len(values))
		for i, value := range values {
			points[i] = sweeps.Point{Step: 100 * int64(i+1), Value: value}
		}
		last = max(last, 100*int64(len(values)))
		errs = append(errs, tx.AddPoints(m.Key, name, points))
	}
	for name, content := range run.Media {
		errs = append(errs, tx.AddMedia(m.Key, name, last, http.DetectContentType(content), content))
	}
	errs = append(errs, tx.Advance(a, 1, last))
	switch run.State {
	case "", store.Done:
		errs = append(errs, tx.End(a, store.Ending{Outcome: store.AttemptDone, Trial: store.Done, Awake: 90 * time.Second}), tx.SaveDigest(m.Key))
	case store.Failed:
		errs = append(errs, tx.End(a, store.Ending{Outcome: store.AttemptFailed, Trial: store.Failed, Error: run.Error}))
	case store.Cancelled:
		_, err := tx.Cancel(store.Target{Sweep: s.Key, Trial: m.Key})
		errs = append(errs, err, tx.End(a, store.Ending{Outcome: store.AttemptStopped, Trial: store.Queued}))
	}
	return errors.Join(errs...)
}
