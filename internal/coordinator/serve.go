package coordinator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/progress"
	"ablate/internal/usage"
	"ablate/internal/wait"
	"ablate/results/store"
)

// Serve is a standing coordinator, which has slots of its own only if asked. It runs every active sweep until ctx
// ends. dashboard is called once the home is this process's, and gives the address to publish.
func Serve(ctx context.Context, options Options, local *control.Local, dashboard func() (url string, err error)) (err error) {
	if err := local.Create(); err != nil {
		return err
	}
	options.use(ctx, local)
	c, err := startStanding(ctx, options)
	if err != nil {
		return err
	}
	var w, cluster *ownWorker
	defer func() { err = errors.Join(err, stopAll(w, cluster), c.close()) }()
	if c.lock.Owner.Dashboard, err = dashboard(); err != nil {
		return err
	}
	if err := c.lock.Publish(); err != nil {
		return err
	}
	c.Notify(fmt.Sprintf("Coordinating %s, with Temporal at %s and checkpoints in %s", c.Home, c.self.Address, c.checkpointsAt))
	c.Notify("Dashboard: " + c.lock.Owner.Dashboard)
	if options.Worker.Slots > 0 {
		w = c.work()
	}
	cluster = c.startCluster("")
	changes := changeLog{notifier: c.notifier(local)}
	defer changes.notifier.commands.Wait()
	for {
		c.scheduler.Warn("reading the sweeps", changes.print(ctx, c))
		select {
		case <-ctx.Done():
			return nil
		case err := <-c.fatal:
			return err
		case <-w.gone():
			return errWorkerEnded
		case <-cluster.gone():
			return cluster.failure()
		case <-time.After(time.Second):
		}
	}
}

// startStanding waits for a run that holds the home, since that will end.
func startStanding(ctx context.Context, options Options) (*Coordinator, error) {
	for told := false; ; told = true {
		c, err := start(ctx, options, nil)
		if !errors.Is(err, home.ErrHeld) {
			return c, err
		}
		owner, running, err := options.Home.Owner()
		switch {
		case err != nil:
			return nil, err
		case running && owner.Standing && told: // by now the file is the holder's, not its predecessor's
			return nil, usage.Errorf("`ablate serve` is already running for %s, as process %d on %s", options.Home, owner.PID, owner.Host)
		case running && !owner.Standing && !told:
			options.Notify(fmt.Sprintf("Waiting for `ablate run`, process %d, to leave %s", owner.PID, options.Home))
		}
		if !wait.Sleep(ctx, 200*time.Millisecond, nil) {
			return nil, ctx.Err()
		}
	}
}

// changeLog is what a standing coordinator last said about sweeps and workers.
type changeLog struct {
	states   map[int64]store.SweepState
	workers  []string
	notifier *notifier
}

func (n *changeLog) print(ctx context.Context, c *Coordinator) error {
	sweeps, err := c.DB.Sweeps(ctx)
	if err != nil {
		return err
	}
	states := map[int64]store.SweepState{}
	for _, sweep := range sweeps {
		states[sweep.Key] = sweep.State
		if c.NotifyCommand != "" {
			if err := n.notify(ctx, sweep); err != nil {
				return err
			}
		}
		if n.states[sweep.Key] == sweep.State || n.states == nil && sweep.State != store.SweepActive {
			continue
		}
		s, err := progress.Take(ctx, c.DB, sweep)
		if err != nil {
			return err
		}
		c.Notify(strings.TrimSpace(fmt.Sprintf("%s is %s: %s\n%s", sweep.Name, sweep.State, s.Summary(), sweep.Reason)))
	}
	workers := c.scheduler.WorkerNames()
	for _, name := range workers {
		if !slices.Contains(n.workers, name) {
			c.Notify("Worker " + name + " has joined")
		}
	}
	for _, name := range n.workers {
		if !slices.Contains(workers, name) {
			c.Notify("Worker " + name + " has gone")
		}
	}
	n.states, n.workers = states, workers
	return nil
}
