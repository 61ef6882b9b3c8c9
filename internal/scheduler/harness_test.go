package scheduler_test

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"ablate/internal/checkpoints"
	"ablate/internal/cleanup"
	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/planning"
	"ablate/internal/protocol"
	. "ablate/internal/scheduler"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/plan"
	"ablate/trainer/workload"
)

// bench is a scheduler on a real database and checkpoint folder. The test plays the workers; e2e has real ones, and Temporal.
type bench struct {
	*Scheduler
	t           *testing.T
	dir         string
	checkpoints *checkpoints.Store
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, dir: t.TempDir()}
	h := home.Home(t.TempDir())
	b.check(os.Mkdir(h.Checkpoints(), 0o700))
	db := must(h.WriteResults())
	t.Cleanup(func() { b.check(db.Close()) })
	b.Scheduler = New(Options{Home: h, DB: db, Workloads: sweeps.Workloads{workload.Trainer{}, command.Workload{}}, Self: home.Owner{Standing: true}})
	b.checkpoints = must(checkpoints.Open(t.Context(), h.Checkpoints()))
	b.restart()
	return b
}

// restart forgets all that is not in the database.
func (b *bench) restart() {
	b.Notify = func(text string) { b.t.Log(text) }
	b.Scheduler = New(b.Options)
	b.check(b.Recover(b.t.Context(), false))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *bench) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) expect(what string, got, want any) {
	b.t.Helper()
	if !reflect.DeepEqual(got, want) {
		b.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (b *bench) trySubmit(name, text string, s control.Submission) (store.SweepRow, error) {
	path := filepath.Join(b.dir, name+".yaml")
	b.check(os.WriteFile(path, []byte(text), 0o600))
	s.Plan = must(plan.Prepare(b.t.Context(), plan.Request{Sweep: path, Home: string(b.Home)}, planning.Sources(b.t.Context(), b.Workloads, b.Home, io.Discard)))
	s.Notify, s.Workloads = b.Notify, b.Workloads
	return control.Submit(b.t.Context(), b.DB, s)
}

func (b *bench) submit(name, text string) store.SweepRow {
	return must(b.trySubmit(name, text, control.Submission{}))
}

func (b *bench) row(name string) store.SweepRow { return must(b.DB.FindSweep(b.t.Context(), name)) }

func (b *bench) steer(verb control.Verb, name, within string) {
	local := control.Local{Streams: control.Streams{Notices: io.Discard}, Home: b.Home, Workloads: b.Workloads, DB: b.DB}
	b.check(local.Steer(b.t.Context(), control.SteerRequest{Verb: verb, Names: []string{name}, Within: within}))
}

// query joins the values of one column with spaces.
func (b *bench) query(query string, args ...any) (text string) {
	b.t.Helper()
	b.check(b.DB.DB().QueryRow(`WITH q(v) AS (`+query+`) SELECT coalesce(group_concat(v, ' '), '') FROM q`, args...).Scan(&text))
	return text
}

func (b *bench) states(sweep string) string {
	return b.query(`SELECT state FROM sweep_trials WHERE sweep = ? ORDER BY position`, b.row(sweep).Key)
}

func (b *bench) curve(trial, name string) string {
	return b.query(`SELECT points.step || ':' || value FROM points JOIN trials ON key = trial WHERE id = ? AND name = ? ORDER BY points.step`, trial, name)
}

// files lists the checkpoint store, after tidying.
func (b *bench) files() []string {
	b.check(cleanup.Checkpoints(b.t.Context(), b.DB, b.checkpoints))
	return must(b.checkpoints.List(b.t.Context(), ""))
}

func (b *bench) claimFor(sweep, worker string) protocol.Claim {
	row := b.row(sweep)
	return protocol.Claim{Key: rand.Text(), Sweep: sweep, Revision: ActiveSweep(row).Revision, Worker: worker, Shared: true}
}

// attempt is a worker's side of one.
type attempt struct {
	protocol.Assignment
	b     *bench
	seq   int64
	saved int
}

// start claims a trial, and resumes it from its newest checkpoint.
func (b *bench) start(sweep string) *attempt {
	a := &attempt{Assignment: must(b.Claim(b.t.Context(), b.claimFor(sweep, "w"))), b: b}
	if a.Trial != "" {
		from := append(a.Checkpoints, protocol.Checkpoint{})[0]
		a.send(protocol.Batch{Start: &protocol.Start{From: from}, Step: from.Step})
	}
	return a
}

func (a *attempt) send(batch protocol.Batch) protocol.Verdict {
	a.seq++
	batch.Trial, batch.Attempt, batch.Claim, batch.Seq = a.Trial, a.Attempt, a.Claim, a.seq
	return must(a.b.Commit(a.b.t.Context(), batch))
}

func (a *attempt) report(step int64, name string, value float64) protocol.Verdict {
	return a.send(protocol.Batch{Step: step, Points: []protocol.Reading{{Step: step, Name: name, Value: protocol.Float(value)}}})
}

func (a *attempt) checkpoint(step int64, best bool) string {
	a.saved++
	key := checkpoints.Key(a.Trial, a.Attempt, a.Claim, a.saved, step)
	a.b.check(a.b.checkpoints.Save(a.b.t.Context(), key, a.b.t.TempDir()))
	a.send(protocol.Batch{Step: step, Checkpoints: []protocol.Checkpoint{{Key: key, Step: step, Best: best}}})
	return key
}

func (a *attempt) end(outcome protocol.Outcome) {
	a.send(protocol.Batch{End: &protocol.End{Outcome: outcome, Error: string(outcome)}})
}

func (a *attempt) lose() {
	a.b.check(a.b.DB.Update(func(tx *store.Tx) error {
		return a.b.Lose(tx, store.Attempt{ID: a.Trial, Number: a.Attempt}, "silent", LossLimit)
	}))
}
