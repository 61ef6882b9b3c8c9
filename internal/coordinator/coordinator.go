// Package coordinator decides which trial runs where, and records what comes of it.
//
// Everything that matters is in results.db. Commands on the home's host submit and steer sweeps by
// changing that, whether or not a coordinator is running; one that is reads it several times a second,
// keeps Temporal's workflows in step with it, and is the scheduler that workers claim from and commit to.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"

	"ablate/internal/checkpoints"
	"ablate/internal/home"
	"ablate/internal/link"
	"ablate/internal/worker"
	"ablate/results/store"
)

// Options say how to coordinate a home.
type Options struct {
	Home home.Home
	DB   *store.DB
	// Checkpoints is a folder or a URL; "" keeps the one that the home last used.
	Checkpoints string
	// CheckpointsGone lets trials start over if none of the home's checkpoints is there.
	CheckpointsGone bool
	// LostAfter is how long a worker may be silent before its trials go to others.
	LostAfter time.Duration
	// Embed starts the embedded Temporal server, unless an external one is configured.
	Embed func(preferredAddress, token, logFile string) (address string, err error)
	// Relay answers the commands that other hosts pass on; it may be nil.
	Relay *link.Relay
	// Worker configures the one in this process, if there is to be one.
	Worker worker.Options
	Notify func(string)
}

// Coordinator holds a home's lock. It implements protocol.Scheduler.
type Coordinator struct {
	Options
	self        home.Owner
	lock        *home.Lock
	log         *os.File
	temporal    client.Client
	external    bool
	checkpoints *checkpoints.Store
	shelvedAt   string // the location of that

	open   map[string]*sweep // by name; used only within updates, which take turns
	roster roster
	leases leases
	lanes  lanes

	boardChanged chan struct{} // for the worker in this process
	trouble      trouble
	fatal        chan error
	stop         context.CancelFunc
	closing      atomic.Bool // nothing is tried again
	chores       sync.WaitGroup
}

// start makes this process the home's coordinator, or fails with home.ErrHeld.
// A standing coordinator runs every sweep, and any other only those entrusted to it.
func start(ctx context.Context, options Options, standing bool) (c *Coordinator, err error) {
	lock, err := options.Home.Acquire(standing)
	if err != nil {
		return nil, err
	}
	options.DB.Fence(func() { exitIfOusted(lock) })
	c = &Coordinator{
		Options: options, lock: lock, open: map[string]*sweep{},
		boardChanged: make(chan struct{}, 1), fatal: make(chan error, 1),
	}
	c.lanes.wake = make(chan struct{}, 1)
	c.lanes.changed = make(chan struct{}, 1)
	if err := c.openCheckpoints(ctx); err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	if err := c.connect(ctx); err != nil {
		return nil, errors.Join(err, c.checkpoints.Close(), lock.Release())
	}
	lock.Owner.Ready = true
	c.self = lock.Owner
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	if err = c.recover(ctx, lock.OutOfMemory); err == nil {
		err = c.listen(background)
	}
	if err == nil {
		err = lock.Publish()
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.chores.Go(func() { c.keepLanes(background) })
	c.chores.Go(func() { c.keepLeases(background) })
	c.chores.Go(func() { c.keepTidy(background) })
	return c, nil
}

// exitIfOusted ends the process as a kill would. Anything more orderly would touch a database that another host
// now writes: without shared locks, even a read or a rollback can undo that host's transaction.
func exitIfOusted(lock *home.Lock) {
	if err := lock.Confirm(); err != nil {
		fmt.Fprintln(os.Stderr, "ablate:", err)
		os.Exit(1)
	}
}

// close gives the home up. Trials on other workers go on, and wait for the next coordinator.
func (c *Coordinator) close() error {
	c.closing.Store(true)
	c.stop()
	c.chores.Wait()
	if c.Relay != nil {
		c.Relay.Wait()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	err := c.tidy(ctx, true)
	if err != nil {
		c.Notify("old checkpoints stay until the next run: " + err.Error())
	}
	return errors.Join(c.DB.Update(func(tx *store.Tx) error { return tx.SetWorkers(nil) }), c.checkpoints.Close(), c.lock.Release())
}

// demands lists what could run now, of the sweeps that this coordinator is to run.
// Beyond limit, trials that are ready are not counted.
func (c *Coordinator) demands(ctx context.Context, limit int) ([]store.Demand, error) {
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

func (c *Coordinator) runs(s store.SweepRow) bool {
	return c.self.Standing || s.Coordinator == c.self.ID
}

// trouble tells the user of an error that is being retried, but not each time.
type trouble struct {
	mu   sync.Mutex
	told map[string]time.Time
}

func (c *Coordinator) complain(doing string, err error) {
	// Temporal's client has an error of its own for a call that was cancelled.
	if err == nil || errors.Is(err, context.Canceled) || errors.As(err, new(*serviceerror.Canceled)) || c.closing.Load() {
		return
	}
	c.trouble.mu.Lock()
	defer c.trouble.mu.Unlock()
	if time.Since(c.trouble.told[doing]) > time.Minute {
		if c.trouble.told == nil {
			c.trouble.told = map[string]time.Time{}
		}
		c.trouble.told[doing] = time.Now()
		c.Notify(fmt.Sprintf("%s: %v; trying again", doing, err))
	}
}
