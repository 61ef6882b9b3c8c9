package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/trainer/workload"
)

// rig runs a shell script as a trial, and is the scheduler that records it.
type rig struct {
	protocol.Scheduler
	t          *testing.T
	definition protocol.Definition
	program    command.Program
	assignment protocol.Assignment
	slots      []slots.Slot
	store      string
	drain      context.CancelFunc
	// answer may replace the verdict Continue. It is called with the lock held.
	answer func(protocol.Batch) (protocol.Verdict, error)

	mu  sync.Mutex
	all protocol.Batch // the sum of the batches
}

func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	return &rig{
		t: t, store: t.TempDir(), slots: []slots.Slot{{Device: "cpu"}},
		assignment: protocol.Assignment{Trial: "trial", Attempt: 1, Folder: "trial", Params: json.RawMessage(`{"lr":1e-05}`), Seed: 7},
		definition: protocol.Definition{Workload: "command", Home: t.TempDir(), Spec: sweeps.Spec{Dir: t.TempDir(), Code: []byte("{}")}},
		program:    command.Program{Template: []string{"sh", "-c", script}, Shared: []string{"."}},
	}
}

func (r *rig) Claim(context.Context, protocol.Claim) (protocol.Assignment, error) {
	return r.assignment, nil
}

func (r *rig) Commit(_ context.Context, sent protocol.Batch) (verdict protocol.Verdict, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var b protocol.Batch
	wire, err := json.Marshal(sent)
	if err = errors.Join(err, json.Unmarshal(wire, &b)); err != nil || len(wire) > 2<<20 || b.Seq != r.all.Seq+1 {
		r.t.Errorf("batch %d after %d has %d bytes: %v", b.Seq, r.all.Seq, len(wire), err)
	}
	if verdict = protocol.Continue; r.answer != nil {
		if verdict, err = r.answer(b); err != nil {
			return "", err
		}
	}
	if b.Start != nil {
		r.all.Start = b.Start
	}
	r.all.Seq, r.all.Step, r.all.End = b.Seq, b.Step, b.End
	r.all.Points, r.all.Media = append(r.all.Points, b.Points...), append(r.all.Media, b.Media...)
	r.all.Log, r.all.Checkpoints = append(r.all.Log, b.Log...), append(r.all.Checkpoints, b.Checkpoints...)
	return verdict, nil
}

// run makes one attempt, which must end as given.
func (r *rig) run(outcome protocol.Outcome, errorParts ...string) {
	r.t.Helper()
	r.all = protocol.Batch{}
	draining, drain := context.WithTimeout(context.Background(), time.Minute)
	r.drain = drain
	runner := &Runner{Workloads: workloads, Scheduler: r, Local: true, Slots: slots.NewPool(r.slots, 4), Notify: func(text string) { r.t.Log(text) }, Draining: draining}
	defer runner.Wait()
	defer drain()
	store, err := checkpoints.Open(draining, r.store)
	check(r.t, err)
	check(r.t, store.Mark(draining, "coordinator"))
	r.definition.Root, r.definition.Settings = r.definition.Dir, encode(r.t, command.Settings{Program: r.program})
	sweep, err := runner.Accept(draining, protocol.ActiveSweep{Sweep: "sweep"}, r.definition, store)
	check(r.t, err)
	reservation, err := runner.Slots.Take(draining, "sweep", sweep.definition.Need)
	check(r.t, err)
	runner.Pace.Store(&protocol.Pace{Gather: 100 * time.Millisecond, Quiet: time.Second})
	sweep.sharing.Store(new(sharing)) // so that it waits for no activity
	sweep.runTrial(reservation, make(chan bool, 1))
	if end := r.all.End; end == nil || end.Outcome != outcome || errors.Is(draining.Err(), context.DeadlineExceeded) {
		r.t.Fatalf("ended as %+v, not %s; the log:\n%.2000s", end, outcome, r.all.Log)
	}
	contains(r.t, r.all.End.Error, errorParts...)
}

// next prepares the attempt after the one that ran.
func (r *rig) next() {
	r.assignment.Attempt++
	r.assignment.Checkpoints = slices.Clone(r.all.Checkpoints)
	slices.Reverse(r.assignment.Checkpoints)
}

// onceReported gives a verdict from the first batch with a metric on.
func (r *rig) onceReported(verdict protocol.Verdict) {
	r.answer = func(b protocol.Batch) (protocol.Verdict, error) {
		if len(b.Points)+len(r.all.Points) > 0 {
			return verdict, nil
		}
		return protocol.Continue, nil
	}
}

func (r *rig) wantPoints(want string) {
	r.t.Helper()
	if got := fmt.Sprint(r.all.Points); got != want {
		r.t.Errorf("points: %s, not %s", got, want)
	}
}

func (r *rig) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(r.definition.Dir, name))
	return string(content)
}

var workloads = sweeps.Workloads{workload.Trainer{}, command.Workload{}}

func encode(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	check(t, err)
	return text
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}
