package e2e

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"ablate/internal/home"
	"ablate/internal/link"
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

func TestASweepGoesOnWhenItsWorkflowsAreLost(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml", "--set", "x=[1,2,3]", "--slots", "1")
	p.awaitMoreSteps(2)
	c := p.temporal()
	var running []*workflow.WorkflowExecutionInfo
	eventually(t, "the sweep and its two lanes", func() bool {
		running = listWorkflows(t, c, "ExecutionStatus = 'Running'")
		return len(running) == 3
	})
	for _, w := range running {
		check(t, c.TerminateWorkflow(t.Context(), w.Execution.WorkflowId, "", "lost"))
	}
	p.awaitMoreSteps(2)
	p.write("enough", "")
	run.mustExit(0)
	if _, attempts, _ := p.progress("s"); attempts != 3 {
		t.Errorf("%d attempts", attempts)
	}
}

func TestLanesOutliveASweepThatContinuesAsNew(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml", "--set", "x=[1,2]", "--slots", "1")
	p.awaitMoreSteps(2)
	c := p.temporal()
	var found []*workflow.WorkflowExecutionInfo
	eventually(t, "the sweep's workflow", func() bool {
		found = listWorkflows(t, c, "WorkflowType = 'Sweep'")
		return len(found) > 0
	})
	id := found[0].Execution.WorkflowId
	eventually(t, "it to continue as new", func() bool {
		for range 100 { // as weeks of running would
			check(t, c.SignalWorkflow(t.Context(), id, "", workflows.WidthSignal, 2))
		}
		found = listWorkflows(t, c, "ExecutionStatus = 'ContinuedAsNew'")
		return len(found) > 0
	})
	record(t, c, found[0])
	check(t, c.SignalWorkflow(t.Context(), id, "", workflows.WidthSignal, 2))
	p.awaitMoreSteps(2)
	if lanes := listWorkflows(t, c, "WorkflowType = 'Lane'"); len(lanes) != 2 || lanes[0].CloseTime != nil || lanes[1].CloseTime != nil {
		t.Errorf("lanes: %v", lanes)
	}
	p.write("enough", "")
	run.mustExit(0)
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
