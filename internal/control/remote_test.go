package control

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/home"
	"ablate/internal/progress"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/plan"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pair gives both ends of the API, with one sweep submitted from a folder that is not the process's.
func pair(t *testing.T) (*Local, *Remote, *bytes.Buffer) {
	dir, printed := t.TempDir(), new(bytes.Buffer)
	local := &Local{Streams: Streams{printed, printed}, Home: home.Home(t.TempDir()), Workloads: sweeps.Workloads{command.Workload{}}}
	check(t, local.Create())
	t.Cleanup(func() { check(t, local.Close()) })
	check(t, os.WriteFile(filepath.Join(dir, "s.yaml"), []byte("command: [sh]\nparameters: {x: [1, 2]}"), 0o600))
	t.Chdir(dir)
	handle := Handler(local)
	remote := &Remote{Streams: local.Streams, Call: func(ctx context.Context, method string, request []byte) ([]byte, error) {
		t.Chdir(string(local.Home))
		defer t.Chdir(dir)
		return handle(ctx, method, request)
	}}
	_, err := remote.Submit(t.Context(), SubmitRequest{Request: Request{Request: plan.Request{Sweep: "s.yaml"}}})
	check(t, err)
	return local, remote, printed
}

func TestARemoteHostSeesWhatALocalOneDoes(t *testing.T) {
	local, remote, printed := pair(t)
	ctx := t.Context()
	check(t, local.DB.Update(func(tx *store.Tx) error {
		a := store.Attempt{Trial: 1, Number: 1, Sweep: "s"}
		return errors.Join(tx.Begin(a), tx.AddPoints(1, "loss", []sweeps.Point{{Step: 1, Value: math.NaN()}}), tx.AddLog(a, 1, []byte("said")),
			tx.Advance(a, 1, 1), tx.End(a, store.Ending{Outcome: store.AttemptDone, Trial: store.Done}))
	}))
	show := func(api API) string {
		printed.Reset()
		check(t, api.Plan(ctx, PlanRequest{Request: Request{Request: plan.Request{Sweep: "s.yaml"}}, Format: tabular.CSV}))
		status, err := api.Status(ctx, nil)
		check(t, errors.Join(err, status.Write(printed, tabular.JSON)))
		db, err := api.Reader()
		check(t, err)
		check(t, table.Print(ctx, printed, db, local.Workloads, "s", tabular.JSON))
		rows, err := db.Results(ctx, 1, nil)
		check(t, errors.Join(err, progress.PrintLogs(ctx, printed, printed, db, rows[0].ID, 0)))
		return printed.String()
	}
	if here, there := show(local), show(remote); here != there || !strings.Contains(there, "said") {
		t.Errorf("here:\n%s\nthere:\n%s", here, there)
	}
}

func TestErrorsKeepTheirKind(t *testing.T) {
	_, remote, _ := pair(t)
	if _, err := remote.FindSweep(t.Context(), "other"); !usage.Is(err) || !errors.Is(err, store.ErrNoSweep) || errors.Is(err, store.ErrNoTrial) {
		t.Errorf("a missing sweep: %v", err)
	}
	if err := remote.Ready(t.Context()); err == nil || usage.Is(err) {
		t.Errorf("no coordinator: %v", err)
	}
}

func TestOnlyTheAPICanBeCalled(t *testing.T) {
	local, remote, _ := pair(t)
	for _, method := range []string{"Close", "Purge", "Reader", "Prepare", ""} {
		if _, err := remote.Call(t.Context(), method, nil); err == nil || !strings.Contains(err.Error(), "knows no") {
			t.Errorf("%q: %v", method, err)
		}
	}
	if _, err := local.Prepare(t.Context(), Request{plan.Request{Sweep: "s.yaml"}, "another file's"}, false); err == nil || !strings.Contains(err.Error(), "copy it there") {
		t.Errorf("a file that differs: %v", err)
	}
}
