package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/wait"
	"ablate/results/store"
	"ablate/workflows"
)

const (
	lookEvery = 250 * time.Millisecond // at the database, for what commands have changed
	// A width is told again at least this often, which restarts the workflows if Temporal has lost them.
	retellEvery = 30 * time.Second
	maxWidth    = 1900 // a workflow can have 2,000 pending children
)

// A lane is a child workflow that offers workers one ticket at a time: an activity, with which a slot may claim a trial.
// A sweep's width is its number of lanes. lanes keeps that as high as the workers can use.
type lanes struct {
	wake chan struct{} // makes KeepLanes look at once

	mu     sync.Mutex
	sweeps map[string]*laneState // by task queue, which is also the workflow's id
	closed []string              // the last few
}

// laneState is what has been asked of one sweep's workflow.
type laneState struct {
	width int
	told  time.Time
	// An activity can go to a worker that has just vanished, and tie its lane up until the heartbeat
	// times out. So while slots stay vacant, spare lanes are added, ever more slowly.
	spare     int
	claimed   time.Time
	laneEnded time.Time // when a lane last ended
}

// plan says how wide a sweep should be, and whether to tell its workflow now.
func (f *laneState) plan(d store.Demand, capacity int, vacancy bool, now time.Time) (width int, tell bool) {
	if d.Ready == 0 || capacity == 0 {
		f.width, f.spare = min(f.width, d.Running), 0 // the others end by themselves
		return 0, false
	}
	stalled := vacancy && d.Running < capacity && now.Sub(f.claimed) > time.Second && now.Sub(f.told) > time.Second<<min(f.spare/2, 4)
	if stalled && f.width > 0 {
		f.spare = min(f.spare+1, capacity+8)
	}
	// One lane more than there are slots, so that an activity is waiting when a slot comes free.
	width = min(min(capacity+1, d.Running+d.Ready)+f.spare, maxWidth)
	// The workflow learns of a lane's end a moment after the scheduler does.
	laneEnded := f.laneEnded.After(f.told.Add(-lookEvery)) && now.Sub(f.told) > lookEvery
	return width, width > f.width || stalled || laneEnded || now.Sub(f.told) > retellEvery
}

// used notes that an activity of a queue has started a trial.
func (l *lanes) used(queue string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.sweeps[queue]; f != nil {
		f.claimed, f.spare = time.Now(), 0
	}
}

// turnedAway notes that an activity got no trial, which ends its lane.
func (l *lanes) turnedAway(queue string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.sweeps[queue]; f != nil {
		f.laneEnded = time.Now()
	}
}

// KeepLanes keeps the workflows in step with the database until ctx ends.
func (c *Scheduler) KeepLanes(ctx context.Context) {
	var before []protocol.ActiveSweep
	for more := true; more; more = wait.Sleep(ctx, lookEvery, c.lanes.wake) {
		demands, err := c.Demands(ctx, maxWidth)
		if err != nil {
			c.Warn("reading the sweeps", err)
			continue
		}
		now := make([]protocol.ActiveSweep, len(demands))
		for i, d := range demands {
			now[i] = activeSweep(d.SweepRow)
		}
		if !slices.Equal(now, before) {
			wait.Wake(c.WorkListChanged)
			wait.Wake(c.SweepsChanged)
		}
		before = now
		c.Warn("starting trials through Temporal", c.adjust(ctx, demands))
	}
}

// adjust widens the workflows of the sweeps in demand, and ends those of all others.
func (c *Scheduler) adjust(ctx context.Context, demands []store.Demand) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	l := &c.lanes
	widths, routes, sweeps := map[string]int{}, map[string]workflows.Route{}, map[string]*laneState{}
	l.mu.Lock()
	for _, d := range demands {
		queue := activeSweep(d.SweepRow).Queue
		f := l.sweeps[queue]
		if f == nil {
			f = &laneState{}
		}
		sweeps[queue] = f
		capacity, vacancy := c.workers.capacity(queue)
		if width, tell := f.plan(d, capacity, vacancy, time.Now()); tell {
			f.width, f.told = width, time.Now()
			widths[queue], routes[queue] = width, workflows.Route{Sweep: d.Name, Queue: queue, LostAfter: c.LostAfter}
		}
	}
	for queue := range l.sweeps {
		if sweeps[queue] == nil {
			widths[queue] = 0
			l.closed = append(l.closed[max(0, len(l.closed)-8):], queue)
		}
	}
	l.sweeps = sweeps
	l.mu.Unlock()

	for queue, width := range widths {
		err = errors.Join(err, c.tell(ctx, queue, width, routes[queue]))
	}
	return err
}

func (c *Scheduler) tell(ctx context.Context, id string, width int, route workflows.Route) (err error) {
	if width > 0 {
		_, err = c.Temporal.SignalWithStartWorkflow(ctx, id, workflows.WidthSignal, width,
			client.StartWorkflowOptions{ID: id, TaskQueue: link.Queue}, workflows.Sweep, route, 0)
	} else if err = c.Temporal.SignalWorkflow(ctx, id, "", workflows.WidthSignal, 0); errors.As(err, new(*serviceerror.NotFound)) {
		return nil
	}
	return err
}

// FinishWorkflows gives those of the sweeps that have ended a moment to end too, so that an
// external server does not show them as running for ever.
func (c *Scheduler) FinishWorkflows() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if demands, err := c.Demands(ctx, maxWidth); err != nil || c.adjust(ctx, demands) != nil {
		return
	}
	c.lanes.mu.Lock()
	closed := c.lanes.closed
	c.lanes.mu.Unlock()
	for _, id := range closed {
		_ = c.Temporal.GetWorkflow(ctx, id, "").Get(ctx, nil) // nothing depends on it
	}
}
