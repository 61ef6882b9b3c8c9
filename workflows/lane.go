package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"ablate/internal/protocol"
)

// Lane runs one trial after another, until its activity finds none.
func Lane(ctx workflow.Context, route Route) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue:           route.Queue,
		StartToCloseTimeout: 365 * 24 * time.Hour, // a trial's own timeout counts time awake, so the worker keeps it
		HeartbeatTimeout:    route.LostAfter,
		// An error here is a lost worker, so the activity is offered again without limit.
		// A trial's own failures are counted in results.db.
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 5 * time.Second},
	})
	for workflow.GetInfo(ctx).GetCurrentHistoryLength() < historyLimit {
		var result protocol.ActivityResult
		err := workflow.ExecuteActivity(ctx, protocol.Activity, protocol.ActivityInput{Sweep: route.Sweep}).Get(ctx, &result)
		if err != nil || result.Trial == "" {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, Lane, route)
}
