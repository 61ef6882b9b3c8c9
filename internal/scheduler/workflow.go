package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/wait"
	"ablate/results/store"
	"ablate/workflows"
)

// lookEvery is how often the database is read for what commands have changed.
const lookEvery = 250 * time.Millisecond

// sweepWorkflow is the scheduler's side of one sweep's workflow.
type sweepWorkflow struct {
	wake chan struct{} // has it signalled

	mu        sync.Mutex
	claims    []*waitingClaim
	signalled bool // and it has not asked for trials since
	due       bool // to be woken soon
	followed  bool // by a goroutine, which started it
	seen      string
}

// workflowOf is by the workflow's id.
func (c *Scheduler) workflowOf(id string) *sweepWorkflow {
	w, _ := c.workflows.LoadOrStore(id, &sweepWorkflow{wake: make(chan struct{}, 1)})
	return w.(*sweepWorkflow)
}

// set changes one of the flags, and reports whether it was otherwise.
func (w *sweepWorkflow) set(flag *bool, to bool) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	was := *flag
	*flag = to
	return was != to
}

// KeepWorkflows gives each sweep that has work a workflow, and tells that and the workers of changes, until ctx ends.
func (c *Scheduler) KeepWorkflows(ctx context.Context) {
	for more := true; more; more = wait.Sleep(ctx, lookEvery, c.wake) {
		demands, err := c.look(ctx)
		if c.Warn("reading the sweeps", err); err != nil {
			continue
		}
		states := map[any]string{}
		for _, d := range demands {
			sweep := activeSweep(d.SweepRow)
			states[sweep.Workflow] = fmt.Sprint(d.Edits, d.State)
			if w := c.workflowOf(sweep.Workflow); w.set(&w.followed, true) {
				go func() {
					defer w.set(&w.followed, false)
					if err := c.follow(ctx, w, sweep); err != nil {
						c.Warn("starting trials through Temporal", err)
						wait.Sleep(ctx, time.Second, nil)
					}
				}()
			}
		}
		for id, value := range c.workflows.Range {
			w := value.(*sweepWorkflow)
			w.mu.Lock()
			if w.seen != states[id] {
				w.seen = states[id]
				wait.Wake(w.wake)
			}
			if !w.followed && w.seen == "" {
				c.workflows.Delete(id)
			}
			w.mu.Unlock()
		}
	}
}

// follow starts a sweep's workflow, and signals it until it ends or Temporal fails.
func (c *Scheduler) follow(ctx context.Context, w *sweepWorkflow, sweep protocol.ActiveSweep) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// One that an earlier coordinator left may be of another release.
	conflict := enums.WORKFLOW_ID_CONFLICT_POLICY_TERMINATE_EXISTING
	if _, ours := c.started.Load(sweep.Workflow); ours {
		conflict = enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING
	}
	run, err := c.Temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: sweep.Workflow, TaskQueue: link.Queue, WorkflowIDConflictPolicy: conflict, StaticSummary: sweep.Sweep,
	}, workflows.Sweep, sweep)
	if err != nil {
		return err
	}
	if _, ours := c.started.LoadOrStore(sweep.Workflow, true); ours { // a signal may have been lost
		w.set(&w.signalled, false)
		wait.Wake(w.wake)
	}
	ended := make(chan error, 1)
	go func() { ended <- run.Get(ctx, nil) }()
	for {
		select {
		case <-w.wake:
			if !w.set(&w.signalled, true) {
				continue
			}
			err := c.Temporal.SignalWorkflow(ctx, sweep.Workflow, "", workflows.WakeSignal, nil)
			if err != nil && !errors.As(err, new(*serviceerror.NotFound)) { // as when it has just ended
				return err
			}
		case err := <-ended:
			if errors.As(err, new(*temporal.TerminatedError)) {
				c.Notify(fmt.Sprintf("The workflow of %s was terminated, so the sweep is paused; `ablate resume %[1]s` goes on", sweep.Sweep))
				return c.steer(sweep.Workflow, (*store.Tx).Pause)
			} else if temporal.IsCanceledError(err) {
				return nil
			}
			return err
		}
	}
}

// CancelSweep is the workflow's last activity if that is cancelled.
func (c *Scheduler) CancelSweep(_ context.Context, sweep protocol.ActiveSweep) error {
	return c.steer(sweep.Workflow, (*store.Tx).Cancel)
}

func (c *Scheduler) steer(workflow string, verb func(*store.Tx, store.Target) (int, error)) error {
	defer c.Wake()
	rows, err := c.DB.Sweeps(context.Background())
	i := slices.IndexFunc(rows, func(row store.SweepRow) bool { return activeSweep(row).Workflow == workflow })
	if i < 0 {
		return err
	}
	return c.DB.Update(func(tx *store.Tx) error {
		_, err := verb(tx, store.Target{Sweep: rows[i].Key})
		return err
	})
}

// EndLeftovers ends what earlier coordinators left on an external server: workflows, which are started again if they are
// needed, and the calls that they were holding, which are then repeated at once. A cancellation that nobody heard is honoured.
func (c *Scheduler) EndLeftovers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	const query, reason = "TaskQueue = '" + link.Queue + "' AND ExecutionStatus = 'Running'", "another coordinator has taken over"
	for request := (&workflowservice.ListWorkflowExecutionsRequest{Query: query}); ; {
		page, err := c.Temporal.ListWorkflow(ctx, request)
		if err != nil {
			return err
		}
		for _, w := range page.Executions {
			id := w.Execution.WorkflowId
			about, _ := c.Temporal.DescribeWorkflowExecution(ctx, id, w.Execution.RunId) // the list lags, so it may be gone
			if c.Temporal.TerminateWorkflow(ctx, id, w.Execution.RunId, reason) == nil && about.GetWorkflowExtendedInfo().GetCancelRequested() {
				if err := c.steer(id, (*store.Tx).Cancel); err != nil {
					return err
				}
			}
		}
		if request.NextPageToken = page.NextPageToken; len(page.NextPageToken) == 0 {
			break
		}
	}
	calls, err := c.Temporal.ListActivities(ctx, client.ListActivitiesOptions{Query: query})
	if err != nil {
		return err
	}
	for call, err := range calls.Results {
		if err != nil {
			return err
		}
		handle := c.Temporal.GetActivityHandle(client.GetActivityHandleOptions{ActivityID: call.ActivityID, RunID: call.ActivityRunID})
		_ = handle.Terminate(ctx, client.TerminateActivityOptions{Reason: reason}) // else it times out
	}
	return nil
}

// FinishWorkflows gives those of the sweeps that have ended a moment to end too, so that an
// external server does not show them as running for ever.
func (c *Scheduler) FinishWorkflows() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	demands, err := c.Demands(ctx, 1)
	for id := range c.workflows.Range {
		if err == nil && !slices.ContainsFunc(demands, func(d store.Demand) bool { return activeSweep(d.SweepRow).Workflow == id }) {
			// Nothing depends on these.
			_ = c.Temporal.SignalWorkflow(ctx, id.(string), "", workflows.WakeSignal, nil)
			_ = c.Temporal.GetWorkflow(ctx, id.(string), "").Get(ctx, nil)
		}
	}
}
