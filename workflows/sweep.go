// Package workflows is the plan of a sweep. Its code is deterministic and does no I/O.
//
// A workflow holds nothing that results.db does not, so it can be started again at any time. It then takes up the trials that are running.
package workflows

import (
	"maps"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"ablate/internal/protocol"
)

const (
	// WakeSignal says that a slot is free, or that the sweep has changed.
	WakeSignal = "wake"
	// ProgressQuery is answered with a Progress.
	ProgressQuery = "progress"

	// The scheduler's local activities. NextTrials takes a Request and returns a Next. CancelSweep takes the sweep.
	NextTrials  = "NextTrials"
	CancelSweep = "CancelSweep"
)

// Request asks for a trial for each free slot.
type Request struct {
	Sweep   protocol.ActiveSweep
	Running []string // the claims of the attempts that already have an activity
	Most    int
}

// Next is what to do now.
type Next struct {
	Trials   []protocol.Trial
	Progress Progress
	Over     bool // nothing is running, and nothing more will start
}

// Progress is how far a sweep has got.
type Progress struct {
	State  string
	Reason string         `json:",omitempty"` // why it was aborted
	Trials map[string]int // by state
}

const (
	mostRunning = 2000 // Temporal's limit of pending activities
	mostAtOnce  = 100  // keeps a Next far below its limit for a payload
)

// Sweep takes trials as slots come free, and runs each as an activity, until none is left. A trial that
// failed with retries to spare, or was handed back or lost, is among the next ones again.
func Sweep(ctx workflow.Context, sweep protocol.ActiveSweep) (Progress, error) {
	var next Next
	if err := workflow.SetQueryHandler(ctx, ProgressQuery, func() (Progress, error) { return next.Progress, nil }); err != nil {
		return next.Progress, err
	}
	running, wake := map[string]bool{}, workflow.GetSignalChannel(ctx, WakeSignal)
	for {
		for wake.ReceiveAsync(nil) {
		}
		request := Request{sweep, slices.Sorted(maps.Keys(running)), min(mostAtOnce, mostRunning-len(running))}
		var answer Next
		err := ask(ctx, NextTrials, request).Get(ctx, &answer)
		if ctx.Err() != nil {
			return next.Progress, cancel(ctx, sweep)
		} else if err != nil {
			return next.Progress, err
		}
		next = answer
		for _, trial := range next.Trials {
			running[trial.Claim] = true
			workflow.Go(ctx, func(ctx workflow.Context) {
				_ = runTrial(ctx, trial).Get(ctx, nil) // a trial fails alone, and the history has its cause
				delete(running, trial.Claim)
			})
		}
		if next.Over {
			_, _ = workflow.AwaitWithTimeout(ctx, 3*time.Second, func() bool { return len(running) == 0 }) // for the last results
			return next.Progress, nil
		}
		expected := len(request.Running) + len(next.Trials)
		more := len(next.Trials) == mostAtOnce
		if workflow.Await(ctx, func() bool { return more || wake.Len() > 0 || len(running) < expected }) != nil {
			return next.Progress, cancel(ctx, sweep)
		}
		if tooLong(ctx, len(running)) {
			return next.Progress, workflow.NewContinueAsNewError(ctx, Sweep, sweep)
		}
	}
}

// runTrial runs one attempt, on the worker whose slot it was taken for.
func runTrial(ctx workflow.Context, trial protocol.Trial) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		ActivityID:             trial.Name(),
		Summary:                trial.Title,
		TaskQueue:              protocol.WorkerQueue(trial.Worker),
		ScheduleToStartTimeout: time.Minute,
		StartToCloseTimeout:    365 * 24 * time.Hour, // a trial's own timeout counts time awake, so the worker keeps it
		HeartbeatTimeout:       3 * protocol.Heartbeat,
		// The program goes on when Temporal loses sight of it, as in an outage, and a retry finds it again.
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 6},
	}), protocol.Activity, trial)
}

// ask calls the scheduler, which is in the same process, until it answers.
func ask(ctx workflow.Context, name string, request any) workflow.Future {
	return workflow.ExecuteLocalActivity(workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: time.Hour, ScheduleToCloseTimeout: 365 * 24 * time.Hour,
		RetryPolicy: &temporal.RetryPolicy{MaximumInterval: 5 * time.Second},
	}), name, request)
}

func cancel(ctx workflow.Context, sweep protocol.ActiveSweep) error {
	last, _ := workflow.NewDisconnectedContext(ctx)
	if err := ask(last, CancelSweep, sweep).Get(last, nil); err != nil {
		return err
	}
	return ctx.Err()
}

// tooLong keeps a history far below Temporal's limits of 51,200 events and 50 MiB. The next run gives each
// running trial an activity again, so the more there are, the rarer that is made.
func tooLong(ctx workflow.Context, running int) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() > 1500+10*running || info.GetCurrentHistorySize() > 20<<20
}
