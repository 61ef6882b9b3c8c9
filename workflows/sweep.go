// Package workflows says when trials run. Its code is deterministic and does no I/O.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Sweep fans out one activity per trial.
func Sweep(ctx workflow.Context, trials []string) (err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: time.Hour,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	var running []workflow.Future
	for _, trial := range trials {
		running = append(running, workflow.ExecuteActivity(ctx, "RunTrial", trial))
	}
	for _, trial := range running {
		err = errors.Join(err, trial.Get(ctx, nil))
	}
	return err
}
