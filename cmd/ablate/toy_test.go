package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"ablate/sweeps"
	"ablate/sweeps/kept"
	"ablate/sweeps/literal"
	"ablate/sweeps/snapshot"
	"ablate/sweeps/syntax"
)

// toy is a third workload: it measures a square, or with `shape: cube` a cube.
// Only this file knows it, so the test shows that a workload needs no change elsewhere.
type toy struct{}

// Variables are set before any init function, so every command sees it.
var _ = func() bool {
	workloads = append(workloads, toy{})
	return true
}()

var toyRules = sweeps.Rules{Title: "the toy", Keys: []sweeps.Key{{Name: "shape", Selects: true}}}

func (toy) Name() string                        { return "toy" }
func (toy) Rules() *sweeps.Rules                { return &toyRules }
func (toy) Conventions() sweeps.Conventions     { return sweeps.Conventions{} }
func (toy) Code(*sweeps.Sweep) *snapshot.Source { return nil }
func (toy) Version() string                     { return "" }
func (toy) Unkept(_, _ string) []kept.File      { return nil }
func (toy) Settings(s *sweeps.Sweep) any        { return s.Setup.(*toySetup).shape }
func (toy) Setup(s *sweeps.Sweep) sweeps.Setup  { return &toySetup{Plain: sweeps.Plain{Sweep: s}} }

func (toy) Fit(top map[string]*syntax.Node, _ map[string]bool) sweeps.Fit {
	if top["shape"] == nil {
		return sweeps.Unfit
	}
	return sweeps.Named
}

func (toy) Prepare(_ context.Context, spec sweeps.Spec, _ sweeps.Host) (sweeps.Executor, error) {
	e := &toyExecutor{}
	return e, json.Unmarshal(spec.Settings, &e.shape)
}

type toySetup struct {
	sweeps.Plain
	shape string
}

func (s *toySetup) ReadKeys(top map[string]*syntax.Node) {
	s.shape = top["shape"].Option("shape", "square", "cube")
}
func (s *toySetup) WriteKeys() literal.Map { return literal.Map{{Key: "shape", Value: s.shape}} }

// toyExecutor keeps no files, so it is its own Workspace.
type toyExecutor struct{ shape string }

func (e *toyExecutor) Open(string, int) (sweeps.Workspace, error) { return e, nil }
func (*toyExecutor) Traits() sweeps.Traits                        { return sweeps.Traits{} }
func (*toyExecutor) Release()                                     {}
func (*toyExecutor) Repair(string) string                         { return "" }
func (*toyExecutor) Tainted() string                              { return "" }
func (*toyExecutor) Close(bool) error                             { return nil }

func (e *toyExecutor) Process(a sweeps.Attempt) (sweeps.Process, error) {
	side := sweeps.Flatten(a.Params)["side"]
	size := fmt.Sprintf("%d * %[1]d", side)
	if e.shape == "cube" {
		size += fmt.Sprint(" * ", side)
	}
	return sweeps.Process{Path: "/bin/sh", Dir: a.Scratch, Args: []string{"sh", "-c", `echo "ablate: {\"size\": $((` + size + `))}"`}}, nil
}

// TestMain lets the test binary stand in for ablate, which starts itself again to supervise trials.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-test.") {
		main()
	}
	m.Run()
}

func TestAThirdWorkloadIsPlannedRunAndReadBack(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	ablate := func(args ...string) string {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
		defer cancel()
		var out, notices bytes.Buffer
		cmd := exec.CommandContext(ctx, self, append(args, "--home", "home")...)
		cmd.Stdout, cmd.Stderr = &out, &notices
		if err := cmd.Run(); err != nil {
			t.Fatalf("%v: %v\n%s", args, err, &notices)
		}
		return out.String()
	}
	expect := func(got string, parts ...string) {
		t.Helper()
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("no %q in:\n%s", part, got)
			}
		}
	}
	const text = "shape: square\nmetric: {name: size, goal: maximize}\nparameters: {side: [2, 3, 5]}\n"
	if err := os.WriteFile("solids.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}

	expect(ablate("plan", "solids.yaml"), "Trials: 3 (3 to run)")
	ablate("run", "solids.yaml", "--set", "shape=cube", "--slots", "2", "--device", "cpu")
	expect(ablate("plan", "solids"), "Trials: 3 (3 done)")
	expect(ablate("table", "solids", "--format", "csv"), "label,side,n,size,state,", "side=2,2,1,8,done,", "side=3,3,1,27,done,", "side=5,5,1,125,done,")
	expect(ablate("best", "solids"), "shape: cube\n", "side: 5\n")
}
