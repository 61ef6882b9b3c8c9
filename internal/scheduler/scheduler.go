// Package scheduler decides which trial runs where, and records what comes of it.
//
// A worker claims a trial (claim.go), the sweep's workflow starts a numbered attempt at one (next.go), and the worker commits what that reports (commit.go).
// All that matters is in results.db, which commands change too, so the scheduler reads it several times a second.
package scheduler

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"ablate/internal/home"
	"ablate/internal/wait"
	"ablate/results/store"
	"ablate/sweeps"
)

// Options are what a scheduler works with.
type Options struct {
	Home        home.Home
	DB          *store.DB
	Workloads   sweeps.Workloads
	Self        home.Owner // the coordinator that it is part of
	Temporal    client.Client
	Checkpoints string        // where workers are to put them
	LostAfter   time.Duration // how long a worker may be silent before its trials go to others
	Notify      func(string)
}

// Scheduler implements protocol.Scheduler.
type Scheduler struct {
	Options
	// SweepsChanged gets a value when a sweep has come, gone or changed.
	SweepsChanged chan struct{}

	open      map[string]*sweep // by name; used only within updates, which take turns
	workers   workerList
	leases    leases
	list      workList
	wake      chan struct{}
	workflows sync.Map // a *sweepWorkflow for each id that is in use
	started   sync.Map // the ids of all that this process has started
	proposing sync.Mutex
	warnings  warnings
}

// New gives a scheduler that is ready once Recover has returned. KeepWorkflows and KeepLeases must then run beside it.
func New(options Options) *Scheduler {
	c := &Scheduler{Options: options, open: map[string]*sweep{}, SweepsChanged: make(chan struct{}, 1)}
	c.wake, c.list.changed = make(chan struct{}, 1), make(chan struct{})
	c.workers.workers = map[string]*knownWorker{}
	c.warnings.told = map[string]time.Time{}
	return c
}

// Wake has the scheduler look at the database now.
func (c *Scheduler) Wake() { wait.Wake(c.wake) }

// Demands lists what could run now, of the sweeps that this coordinator is to run.
// Beyond limit, trials that are ready are not counted.
func (c *Scheduler) Demands(ctx context.Context, limit int) ([]store.Demand, error) {
	demands, err := c.DB.Demands(ctx, limit)
	demands = slices.DeleteFunc(demands, func(d store.Demand) bool { return !c.runs(d.SweepRow) })
	for i, d := range demands {
		if d.State != store.SweepActive {
			demands[i].Ready = 0
		} else if d.Drawing {
			demands[i].Ready = limit
		}
	}
	return slices.DeleteFunc(demands, func(d store.Demand) bool { return d.Ready+d.Running == 0 }), err
}

func (c *Scheduler) runs(s store.SweepRow) bool {
	return c.Self.Standing || s.Coordinator == c.Self.ID
}
