package workflows

import (
	"compress/gzip"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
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

// An external Temporal server keeps workflows across an upgrade, so the code must go on replaying what
// earlier code recorded. Add histories with ABLATE_TEST_RECORD in e2e, and keep the old ones.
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
			replayer.RegisterWorkflow(Lane)
			started := history.Events[0].GetWorkflowExecutionStartedEventAttributes()
			check(t, replayer.ReplayWorkflowHistoryWithOptions(quiet, history, worker.ReplayWorkflowHistoryOptions{
				OriginalExecution: workflow.Execution{ID: started.WorkflowId, RunID: started.OriginalExecutionRunId},
			}))
		})
	}
}

func TestASweepTopsUpTheLanesThatHaveEnded(t *testing.T) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env := suite.NewTestWorkflowEnvironment()
	env.RegisterWorkflow(Lane)
	trials := make(chan string, 5)
	inputs := make(chan protocol.ActivityInput, 100)
	env.RegisterActivityWithOptions(func(_ context.Context, input protocol.ActivityInput) (result protocol.ActivityResult, _ error) {
		inputs <- input
		select {
		case result.Trial = <-trials:
		default:
		}
		return result, nil
	}, activity.RegisterOptions{Name: protocol.Activity})
	for i, width := range []int{3, 1, 0} {
		env.RegisterDelayedCallback(func() {
			for range width {
				trials <- "some"
			}
			env.SignalWorkflow(WidthSignal, width)
		}, time.Duration(i+1)*time.Minute)
	}
	env.OnRequestCancelExternalWorkflow("default-test-namespace", "default-test-workflow-id/lane-0", "").Return(nil)
	env.OnRequestCancelExternalWorkflow("default-test-namespace", "default-test-workflow-id/lane-1", "").Return(nil)
	env.OnRequestCancelExternalWorkflow("default-test-namespace", "default-test-workflow-id/lane-2", "").Return(nil)
	env.ExecuteWorkflow(Sweep, Route{Sweep: "s", Queue: "q", LostAfter: time.Minute}, 0)
	check(t, env.GetWorkflowError())
	if len(trials) != 0 || len(inputs) != 8 { // one for each trial, and one that ends each lane
		t.Errorf("%d trials are left, after %d activities", len(trials), len(inputs))
	}
}

func TestALaneContinuesAsNewBetweenTrials(t *testing.T) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env := suite.NewTestWorkflowEnvironment()
	env.RegisterActivityWithOptions(func(context.Context, protocol.ActivityInput) (protocol.ActivityResult, error) {
		env.SetCurrentHistoryLength(historyLimit)
		return protocol.ActivityResult{Trial: "some"}, nil
	}, activity.RegisterOptions{Name: protocol.Activity})
	if env.ExecuteWorkflow(Lane, Route{Sweep: "s", Queue: "q"}); !workflow.IsContinueAsNewError(env.GetWorkflowError()) {
		t.Errorf("got %v", env.GetWorkflowError())
	}
}
