// Package workflows says when trials run. Its code is deterministic and does no I/O.
//
// A Sweep keeps as many Lanes going as the coordinator asks for, and a Lane runs one trial's activity
// after another. Neither holds anything that results.db does not, so both can be started again at any time.
package workflows

import (
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/workflow"
)

// WidthSignal tells a Sweep how many lanes to have, as an int. Zero ends it.
const WidthSignal = "width"

// historyLimit is the length at which a workflow continues as new, far below Temporal's limit of 51,200.
const historyLimit = 1500

// Route says whose trials to run, and on which task queue.
type Route struct {
	Sweep     string
	Queue     string
	LostAfter time.Duration // of silence from a worker
}

// Sweep tops its lanes up at each WidthSignal. Surplus lanes end by themselves, when they find no trial.
// widest is the most lanes that earlier runs of this workflow had.
func Sweep(ctx workflow.Context, route Route, widest int) error {
	widths := workflow.GetSignalChannel(ctx, WidthSignal)
	lanes := map[int]workflow.Future{}
	for workflow.GetInfo(ctx).GetCurrentHistoryLength() < historyLimit || widths.Len() > 0 {
		var width int
		widths.Receive(ctx, &width)
		if widths.Len() > 0 {
			continue // only the latest counts
		}
		if width == 0 {
			if closeLanes(ctx, widest); widths.Len() == 0 {
				return nil
			}
		}
		widest = max(widest, width)
		for i := range width {
			if lane, started := lanes[i]; !started || lane.IsReady() {
				lanes[i] = startLane(ctx, route, i)
			}
		}
	}
	return workflow.NewContinueAsNewError(ctx, Sweep, route, widest)
}

// startLane fails harmlessly if that lane is still running from before Sweep continued as new.
func startLane(ctx workflow.Context, route Route, i int) workflow.Future {
	return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:        laneID(ctx, i),
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON,
	}), Lane, route)
}

// closeLanes withdraws the activities that no worker will take.
func closeLanes(ctx workflow.Context, lanes int) {
	var requests []workflow.Future
	for i := range lanes {
		requests = append(requests, workflow.RequestCancelExternalWorkflow(ctx, laneID(ctx, i), ""))
	}
	for _, request := range requests {
		_ = request.Get(ctx, nil) // most have ended already
	}
}

func laneID(ctx workflow.Context, i int) string {
	return fmt.Sprintf("%s/lane-%d", workflow.GetInfo(ctx).WorkflowExecution.ID, i)
}
