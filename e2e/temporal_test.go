package e2e

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"ablate/internal/home"
	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/workflows"
)

// temporal is a client of the server inside the project's coordinator.
func (p *project) temporal() client.Client {
	c, err := link.Open(link.Embedded(home.Home(p.home)), io.Discard)
	check(p.t, err)
	p.t.Cleanup(c.Close)
	return c
}

func listWorkflows(t *testing.T, c client.Client, query string) []*workflow.WorkflowExecutionInfo {
	list, err := c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
	check(t, err)
	return list.Executions
}

// awaitActivities gives the id of the one running workflow, once that has so many activities on workers.
func awaitActivities(t *testing.T, c client.Client, n int) (id string, pending []*workflow.PendingActivityInfo) {
	eventually(t, "the trials' activities", func() bool {
		running := listWorkflows(t, c, "ExecutionStatus = 'Running'")
		if len(running) != 1 {
			return false
		}
		id = running[0].Execution.WorkflowId
		about, err := c.DescribeWorkflowExecution(t.Context(), id, "")
		check(t, err)
		pending = about.PendingActivities
		return len(pending) == n && !slices.ContainsFunc(pending, func(a *workflow.PendingActivityInfo) bool { return a.LastStartedTime == nil })
	})
	return id, pending
}

func TestTemporalShowsASweepAndCancelsIt(t *testing.T) {
	p := newTickingProject(t)
	p.write("trial.sh", strings.Replace(ticking, "\n", "\n[ $1 != x=1 ] || { sleep 0.3; echo no such layer; exit 3; }\n", 1))
	p.serve()
	p.start("worker", "--slots", "1")
	run := p.start("run", "s.yaml", "--set", "x=[1,2,3]", "--slots", "0")
	p.awaitMoreSteps(2)
	c := p.temporal()
	var id string
	var pending []*workflow.PendingActivityInfo
	eventually(t, "a heartbeat", func() bool {
		id, pending = awaitActivities(t, c, 1)
		return pending[0].HeartbeatDetails != nil
	})
	var beat protocol.Result
	check(t, converter.GetDefaultDataConverter().FromPayloads(pending[0].HeartbeatDetails, &beat))
	trial := p.trials("s")[1].ID
	if beat.Step < 2 || beat.Metric != "n" || float64(beat.Value) != float64(beat.Step) || !strings.HasPrefix(pending[0].ActivityId, trial) || pending[0].LastWorkerIdentity == "" {
		t.Errorf("trial %s is shown as %v", trial, pending[0])
	}
	var shown string
	for events := c.GetWorkflowHistory(t.Context(), id, "", false, 0); events.HasNext(); {
		event, err := events.Next()
		check(t, err)
		shown += event.GetActivityTaskFailedEventAttributes().GetFailure().GetMessage()
		for _, input := range event.GetActivityTaskScheduledEventAttributes().GetInput().GetPayloads() {
			shown += string(input.Data)
		}
	}
	mustContain(t, shown, `{"x":1}`, "no such layer", `{"x":2}`)
	answer, err := c.QueryWorkflow(t.Context(), id, "", workflows.ProgressQuery)
	var progress workflows.Progress
	check(t, err)
	check(t, answer.Get(&progress))
	mustContain(t, fmt.Sprint(progress), "active", "failed:1 queued:1 running:1")

	check(t, c.CancelWorkflow(t.Context(), id, ""))
	if run.wait(); p.count(`SELECT count(*) FROM sweep_trials WHERE state = 'cancelled'`) != 2 {
		t.Errorf("trials: %+v", p.trials("s"))
	}
}

func TestTerminatingTheWorkflowPausesTheSweep(t *testing.T) {
	p := newTickingProject(t)
	p.serve("--slots", "1")
	p.run("run", "s.yaml", "--detach")
	p.awaitMoreSteps(2)
	c := p.temporal()
	id, _ := awaitActivities(t, c, 1)
	check(t, c.TerminateWorkflow(t.Context(), id, "", "enough"))
	eventually(t, "the trial to be handed back", func() bool { return p.count(`SELECT count(*) FROM attempts WHERE outcome = 'handed back'`) == 1 })
	p.write("enough", "")
	if p.run("run", "s.yaml"); p.trials("s")[0].Attempts != 2 {
		t.Errorf("trials: %+v", p.trials("s"))
	}
}

func TestTrialsOutliveAWorkflowThatContinuesAsNew(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml", "--set", "x=[1,2]", "--slots", "1")
	p.awaitMoreSteps(2)
	c := p.temporal()
	id, before := awaitActivities(t, c, 1)
	var found []*workflow.WorkflowExecutionInfo
	eventually(t, "it to continue as new", func() bool {
		for range 100 { // as weeks of running would
			check(t, c.SignalWorkflow(t.Context(), id, "", workflows.WakeSignal, nil))
		}
		found = listWorkflows(t, c, "ExecutionStatus = 'ContinuedAsNew'")
		return len(found) > 0
	})
	record(t, c, found[0])
	if _, after := awaitActivities(t, c, 1); after[0].ActivityId != before[0].ActivityId {
		t.Errorf("activity %s became %s", before[0].ActivityId, after[0].ActivityId)
	}
	p.write("enough", "")
	run.mustExit(0)
	if _, attempts, _ := p.progress("s"); attempts != 2 {
		t.Errorf("%d attempts", attempts)
	}
}

// ABLATE_TEST_TRIALS makes it larger. ABLATE_TEST_RECORD names a folder to keep histories in, for the replay test of package workflows.
func TestHistoriesStayShort(t *testing.T) {
	trials, err := strconv.Atoi(cmp.Or(os.Getenv("ABLATE_TEST_TRIALS"), "1000"))
	check(t, err)
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\n[ $1 != x=1 ] || seq 100000 | sed 's/.*/ablate: {\"n\": &}/'")
	p.write("s.yaml", scriptSweep+fmt.Sprintf("method: grid\nparameters: {x: {min: 1, max: %d}}", trials))
	p.serve("--slots", "2")
	c := p.temporal()
	run := p.start("run", "s.yaml")
	closed := map[string]*workflow.WorkflowExecutionInfo{}
	eventually(t, "every workflow to end", func() bool {
		over := !run.running() && len(listWorkflows(t, c, "ExecutionStatus = 'Running'")) == 0
		for _, w := range listWorkflows(t, c, "ExecutionStatus != 'Running'") { // which are soon forgotten
			if closed[w.Execution.RunId] == nil {
				record(t, c, w)
			}
			closed[w.Execution.RunId] = w
		}
		return over
	})
	run.mustExit(0)
	longest := int64(0)
	for _, w := range closed {
		longest = max(longest, w.HistoryLength)
	}
	t.Logf("%d histories, the longest of %d events", len(closed), longest)
	if points := p.count(`SELECT count(*) FROM points`); longest == 0 || longest > 2000 || points != 100000 {
		t.Errorf("the longest history has %d events; %d points", longest, points)
	}
}

func record(t *testing.T, c client.Client, w *workflow.WorkflowExecutionInfo) {
	folder := os.Getenv("ABLATE_TEST_RECORD")
	if folder == "" {
		return
	}
	var recorded history.History
	for events := c.GetWorkflowHistory(t.Context(), w.Execution.WorkflowId, w.Execution.RunId, false, 0); events.HasNext(); {
		event, err := events.Next()
		check(t, err)
		recorded.Events = append(recorded.Events, event)
	}
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&recorded)
	check(t, err)
	file, err := os.Create(filepath.Join(folder, strings.ToLower(fmt.Sprintf("%s-%s.json.gz", w.Type.Name, w.Status))))
	check(t, err)
	packed := gzip.NewWriter(file)
	_, err = packed.Write(text)
	check(t, errors.Join(err, packed.Close(), file.Close()))
}

// The first trial is very short, so the others share its activity. The last begins in time for that, and fails after it has closed.
func TestTemporalShowsEachFailureAmongShortTrials(t *testing.T) {
	p := newTickingProject(t)
	p.write("trial.sh", strings.Replace(ticking, "\n", "\ncase $1 in x=1) exit;; x=2) sleep 1.5;; x=3) sleep 0.8;; esac\n[ $1 = x=4 ] || { echo broke at $1; exit 3; }\n", 1))
	p.serve("--slots", "1")
	p.run("run", "s.yaml", "--set", "x=[1,2,3,4]", "--detach")
	p.awaitMoreSteps(1)
	c := p.temporal()
	id, _ := awaitActivities(t, c, 1)
	eventually(t, "both failures in the history", func() bool {
		var shown string
		for events := c.GetWorkflowHistory(t.Context(), id, "", false, 0); events.HasNext(); {
			event, err := events.Next()
			check(t, err)
			shown += event.GetActivityTaskFailedEventAttributes().GetFailure().GetMessage()
			for _, result := range event.GetActivityTaskCompletedEventAttributes().GetResult().GetPayloads() {
				shown += string(result.Data)
			}
		}
		return strings.Contains(shown, "broke at x=2") && strings.Contains(shown, "broke at x=3")
	})
}
