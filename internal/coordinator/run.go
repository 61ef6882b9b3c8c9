package coordinator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/internal/progress"
	"ablate/internal/protocol"
	"ablate/internal/usage"
	"ablate/internal/wait"
	"ablate/results/store"
)

// Run is `ablate run`. It coordinates the home if no other process does, and otherwise follows that one,
// and takes over if it was another Run. On a host without the home it only follows.
type Run struct {
	Options // its Home, DB, Workloads and Notify are set by Do
	Submit  control.SubmitRequest
	Detach  bool // return once the sweep is submitted
	NoSlots bool // leave all trials to other workers

	api         control.API
	follower    *progress.Follower
	coordinator *Coordinator // nil in a follower
	following   home.Owner   // the coordinator last seen
	worker      *ownWorker
	cluster     *ownWorker
}

// Do submits the sweep, and calls ended once that has gone as far as it can. If this process is the coordinator, it then
// stays for any other sweeps that it was given. When ctx ends, trials in this process are checkpointed and handed back.
func (r *Run) Do(ctx context.Context, api control.API, display *progress.Display, ended func(store.SweepRow) error) (err error) {
	if _, local := api.(*control.Local); !local && r.startsWorkers() {
		return usage.Errorf("--ssh and --slurm work only on the coordinator's machine; give them to its `ablate serve`")
	}
	submitted, err := api.Submit(ctx, r.Submit)
	if err != nil {
		return err
	}
	r.api, r.Notify = api, display.Notify
	if local, ok := api.(*control.Local); ok {
		r.use(ctx, local)
	}
	notifier := r.notifier(api)
	defer notifier.commands.Wait()
	r.follower = &progress.Follower{Display: display, Read: notifier.progress, Name: submitted.Name, Definition: submitted.Definition}
	sweep, err := r.follower.Begin(ctx)
	if err != nil {
		return err
	}
	if r.Detach {
		return r.detach(ctx, sweep)
	}
	if sweep.State != store.SweepDone {
		r.cluster = r.startCluster(sweep.Name)
	}
	defer func() { err = errors.Join(err, r.leave(ctx)) }()
	switch sweep, err = r.follower.Follow(ctx, r); {
	case err == nil:
		err = ended(sweep)
		notifier.ended(ctx, sweep)
	case errors.Is(err, progress.ErrReplaced) && r.coordinator != nil:
		r.Notify(err.Error())
	default:
		if ctx.Err() == nil {
			notifier.send(submitted.Name, "error", fmt.Sprintf("The run of %s has stopped: %v\n", submitted.Name, err))
		}
		return err
	}
	return errors.Join(err, r.serveOthers(ctx))
}

// remote reports whether the home is on another host.
func (r *Run) remote() bool { return r.DB == nil }

// Wait implements progress.Host.
func (r *Run) Wait(ctx context.Context, sweep store.SweepRow, pause time.Duration) (err error) {
	if r.remote() {
		pause, err = time.Second, r.followRemote(ctx, sweep)
	} else if r.coordinator == nil {
		err = r.findCoordinator(ctx, sweep)
	}
	if err != nil {
		return err
	}
	return r.pause(ctx, pause)
}

// pause returns after that time, or when a sweep changes, or with the reason not to go on.
func (r *Run) pause(ctx context.Context, limit time.Duration) error {
	var changed <-chan struct{}
	var fatal <-chan error
	if r.coordinator != nil {
		changed, fatal = r.coordinator.scheduler.SweepsChanged, r.coordinator.fatal
	}
	select {
	case err := <-fatal:
		return err
	case <-r.worker.gone():
		return errWorkerEnded
	case <-r.cluster.gone():
		return r.cluster.failure()
	case <-ctx.Done():
	case <-changed:
	case <-time.After(limit):
	}
	return ctx.Err()
}

// serveOthers keeps a coordinator going for the sweeps that other commands have given it.
func (r *Run) serveOthers(ctx context.Context) error {
	for r.coordinator != nil {
		demands, err := r.coordinator.scheduler.Demands(ctx, 1)
		if err != nil || len(demands) == 0 {
			return err
		}
		r.follower.Explain(fmt.Sprintf("Staying to run %s, which another command started; Ctrl-C checkpoints it and leaves", demands[0].Name))
		if err := r.pause(ctx, 400*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) leave(ctx context.Context) error {
	interrupted := ctx.Err() != nil
	if interrupted && (r.worker != nil || r.cluster != nil) {
		r.Notify("Checkpointing; Ctrl-C again stops at once")
	}
	err := stopAll(r.worker, r.cluster)
	if r.coordinator == nil {
		if interrupted {
			r.Notify(fmt.Sprintf("Detached; %s stays with its coordinator", r.follower.Name))
		}
		return err
	}
	// Workers that are to leave when idle have to hear of it first.
	for deadline := time.Now().Add(protocol.CallLimit); !interrupted && !r.coordinator.scheduler.AllKnowIdle() && time.Now().Before(deadline); {
		interrupted = !wait.Sleep(ctx, 10*time.Millisecond, nil)
	}
	if err = errors.Join(err, r.coordinator.close()); interrupted {
		r.Notify("Stopped; run the same command to go on")
	}
	return err
}
