package workflows

import (
	"compress/gzip"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"ablate/internal/protocol"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Replaying shows that the code is deterministic. Each coordinator starts its own workflows, so after
// a change the histories may be recorded again, with ABLATE_TEST_RECORD in e2e.
func TestRecordedHistoriesReplay(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json.gz")
	if len(paths) == 0 {
		t.Fatal("there are no histories")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			file, err := os.Open(path)
			check(t, err)
			defer func() { check(t, file.Close()) }()
			text, err := gzip.NewReader(file)
			check(t, err)
			history, err := client.HistoryFromJSON(text, client.HistoryJSONOptions{})
			check(t, err)
			replayer := worker.NewWorkflowReplayer()
			replayer.RegisterWorkflow(Sweep)
			started := history.Events[0].GetWorkflowExecutionStartedEventAttributes()
			check(t, replayer.ReplayWorkflowHistoryWithOptions(quiet, history, worker.ReplayWorkflowHistoryOptions{
				OriginalExecution: workflow.Execution{ID: started.WorkflowId, RunID: started.OriginalExecutionRunId},
			}))
		})
	}
}

// script is a scheduler that gives these answers in turn, and trials that fail if their id says so.
func script(answers ...Next) (env *testsuite.TestWorkflowEnvironment, calls chan string) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env, calls = suite.NewTestWorkflowEnvironment(), make(chan string, 100)
	env.RegisterActivityWithOptions(func(context.Context, Request) (next Next, _ error) {
		if next = answers[0]; len(answers) > 1 {
			answers = answers[1:]
		}
		return next, nil
	}, activity.RegisterOptions{Name: NextTrials})
	env.RegisterActivityWithOptions(func(_ context.Context, sweep protocol.ActiveSweep) error {
		calls <- "cancel " + sweep.Sweep
		return nil
	}, activity.RegisterOptions{Name: CancelSweep})
	env.RegisterActivityWithOptions(func(ctx context.Context, trial protocol.Trial) (result protocol.Result, err error) {
		calls <- trial.ID + " on " + activity.GetInfo(ctx).TaskQueue
		if trial.ID == "bad" {
			err = temporal.NewNonRetryableApplicationError("exit status 1", string(protocol.Failed), nil)
		}
		return result, err
	}, activity.RegisterOptions{Name: protocol.Activity})
	return env, calls
}

func one(id, worker string) Next {
	return Next{Trials: []protocol.Trial{{ID: id, Claim: id + worker, Worker: worker}}}
}

func wantCalls(t *testing.T, calls chan string, want ...string) {
	t.Helper()
	var got []string
	for len(calls) > 0 {
		got = append(got, <-calls)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASweepRunsEachTrialOnItsWorkerAndOutlivesAFailure(t *testing.T) {
	env, calls := script(one("bad", "a"), one("bad", "b"), one("good", "a"), Next{Over: true, Progress: Progress{State: "done"}})
	env.ExecuteWorkflow(Sweep, protocol.ActiveSweep{})
	var progress Progress
	if check(t, env.GetWorkflowResult(&progress)); progress.State != "done" {
		t.Errorf("it ended with %+v", progress)
	}
	wantCalls(t, calls, "bad on ablate/worker/a", "bad on ablate/worker/b", "good on ablate/worker/a")
}

func TestCancellingTheWorkflowCancelsTheSweep(t *testing.T) {
	env, calls := script(Next{})
	env.RegisterDelayedCallback(env.CancelWorkflow, time.Minute)
	if env.ExecuteWorkflow(Sweep, protocol.ActiveSweep{Sweep: "s"}); !temporal.IsCanceledError(env.GetWorkflowError()) {
		t.Errorf("got %v", env.GetWorkflowError())
	}
	wantCalls(t, calls, "cancel s")
}
