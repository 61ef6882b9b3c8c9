// Package coordinator is the process that holds a home: `ablate serve`, or the `ablate run` that came first.
// It takes the home's lock, reaches Temporal and the checkpoint store, and runs the scheduler, the clean-up and a worker.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"ablate/internal/checkpoints"
	"ablate/internal/cleanup"
	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/join"
	"ablate/internal/link"
	"ablate/internal/scheduler"
	"ablate/internal/wait"
	"ablate/internal/worker"
	"ablate/results/store"
	"ablate/sweeps"
)

// Options say how to coordinate a home.
type Options struct {
	Home      home.Home
	DB        *store.DB
	Workloads sweeps.Workloads
	// Checkpoints is a folder or a URL; "" keeps the one that the home last used.
	Checkpoints string
	// CheckpointsGone lets trials start over if none of the home's checkpoints is there.
	CheckpointsGone bool
	// LostAfter is how long a worker may be silent before its trials go to others.
	LostAfter time.Duration
	// Open is the address at which other machines may join; "" for none.
	Open string
	// Embed starts the embedded Temporal server, unless an external one is configured.
	Embed func(preferredAddress, token, logFile string) (address string, err error)
	// Worker configures the one in this process, if there is to be one.
	Worker worker.Options
	Notify func(string)
	Cluster
	// NotifyCommand is run by the shell when a sweep ends or lacks workers.
	NotifyCommand string
}

// use completes the options with a home that is open.
func (o *Options) use(ctx context.Context, local *control.Local) {
	o.Home, o.DB, o.Workloads = local.Home, local.DB, local.Workloads
	o.separate(ctx)
}

// Coordinator holds a home's lock.
type Coordinator struct {
	Options
	self          home.Owner
	lock          *home.Lock
	log           *os.File
	temporal      client.Client
	external      bool
	door          *join.Door
	checkpoints   *checkpoints.Store
	checkpointsAt string // the location of that

	scheduler  *scheduler.Scheduler
	answer     link.Call // every call of another process
	fatal      chan error
	stop       context.CancelFunc
	background sync.WaitGroup
}

// start makes this process the home's coordinator, or fails with home.ErrHeld.
// With a sweep of its own, it runs that and those that are assigned to it later. Without, it is a standing one, which runs all.
func start(ctx context.Context, options Options, own *store.SweepRow) (c *Coordinator, err error) {
	lock, err := options.Home.Acquire(own == nil)
	if err != nil {
		return nil, err
	}
	options.DB.Fence(func() { exitIfOusted(lock) })
	c = &Coordinator{Options: options, lock: lock, fatal: make(chan error, 1)}
	if err := c.bindDoor(); err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	if err := c.openCheckpoints(ctx); err != nil {
		c.door.Close()
		return nil, errors.Join(err, lock.Release())
	}
	if err := c.connect(ctx); err != nil {
		c.door.Close()
		return nil, errors.Join(err, c.checkpoints.Close(), lock.Release())
	}
	lock.Owner.Ready = true
	c.self = lock.Owner
	c.scheduler = scheduler.New(scheduler.Options{
		Home: c.Home, DB: c.DB, Workloads: c.Workloads, Self: c.self, Temporal: c.temporal,
		Checkpoints: c.checkpointsAt, LostAfter: c.LostAfter, Notify: c.Notify,
	})
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	if err = c.scheduler.Recover(ctx, lock.OutOfMemory); err == nil && own != nil { // before any worker can hear that there is no work
		err = c.DB.Update(func(tx *store.Tx) error { return tx.AssignCoordinator(own.Key, c.self.ID) })
	}
	if err == nil {
		err = c.listen(running)
	}
	if err == nil {
		c.serveDoor(running)
		err = lock.Publish()
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	c.background.Go(func() { c.scheduler.KeepWorkflows(running) })
	c.background.Go(func() { c.scheduler.KeepLeases(running) })
	c.background.Go(func() { c.keepClean(running) })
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
	c.scheduler.StopWarning()
	c.stop()
	c.door.Close()
	c.background.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	err := cleanup.Pass(ctx, c.Home, c.DB, c.checkpoints, true)
	if err != nil {
		c.Notify("old checkpoints stay until the next run: " + err.Error())
	}
	return errors.Join(c.DB.Update(func(tx *store.Tx) error { return tx.SetWorkers(nil) }), c.checkpoints.Close(), c.lock.Release())
}

// keepClean is thorough at first, and then every ten minutes.
func (c *Coordinator) keepClean(ctx context.Context) {
	for seconds := 0; seconds == 0 || wait.Sleep(ctx, time.Second, nil); seconds++ {
		c.scheduler.Warn("removing old checkpoints", cleanup.Pass(ctx, c.Home, c.DB, c.checkpoints, seconds%600 == 0))
		c.scheduler.Warn("shortening temporal.log", shorten(c.log))
	}
}
