package worker

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/worker"

	"ablate/activities"
	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/wait"
)

// recheckAfter is how soon a refused sweep is checked again. Meanwhile the data may have been copied, or a disk mounted.
const recheckAfter = 15 * time.Second

// sweepPoller checks that the worker can run a sweep, and then polls for its activities.
type sweepPoller struct {
	active   protocol.ActiveSweep
	location string // of the checkpoints
	stop     context.CancelFunc
	state    atomic.Pointer[pollerState]
}

type pollerState struct {
	capacity int
	refusal  string
}

// reconcile starts to serve new sweeps, and stops serving those that are gone. Running trials are not
// touched: the scheduler's verdicts steer them.
func (w *worker) reconcile(ctx context.Context, list protocol.WorkList) error {
	location := checkpoints.Through(w.Checkpoints, list.Checkpoints)
	for name, s := range w.sweeps {
		if !slices.Contains(list.Sweeps, s.active) || s.location != location {
			s.stop()
			delete(w.sweeps, name)
		}
	}
	for _, active := range list.Sweeps {
		if w.sweeps[active.Sweep] != nil {
			continue
		}
		store, err := w.storeAt(ctx, location)
		if err != nil {
			return err
		}
		wanted, stop := context.WithCancel(ctx)
		s := &sweepPoller{active: active, location: location, stop: stop}
		s.state.Store(&pollerState{})
		w.sweeps[active.Sweep] = s
		w.tasks.Go(func() { w.serve(wanted, s, store) })
	}
	return nil
}

func (w *worker) storeAt(ctx context.Context, location string) (*checkpoints.Store, error) {
	if w.store != nil {
		return w.store, nil
	}
	if w.stores[location] == nil {
		store, err := checkpoints.Open(ctx, location)
		if err != nil {
			return nil, err
		}
		w.stores[location] = store
	}
	return w.stores[location], nil
}

// serve runs beside the announcements, since checking a copy of the data can take minutes.
func (w *worker) serve(ctx context.Context, s *sweepPoller, store *checkpoints.Store) {
	var definition protocol.Definition
	for defined := false; ctx.Err() == nil; {
		pause := time.Second // for the coordinator or Temporal to be back
		if !defined {
			call, cancel := context.WithTimeout(ctx, time.Minute)
			var err error
			definition, err = w.runner.Scheduler.Define(call, s.active)
			if err == nil && !w.Local {
				if err = store.CheckMark(call, definition.Mark); err != nil && ctx.Err() == nil {
					pause = recheckAfter
					w.setState(s, pollerState{refusal: err.Error() + "; a worker on another host needs a shared folder or an s3:// URL"})
				}
			}
			defined = err == nil
			cancel()
		}
		if defined {
			if sweep, err := w.runner.Accept(ctx, s.active, definition, store); err == nil {
				w.poll(ctx, s, sweep)
			} else if pause = recheckAfter; ctx.Err() == nil {
				w.setState(s, pollerState{refusal: err.Error()})
			}
		}
		wait.Sleep(ctx, pause, nil)
	}
}

func (w *worker) setState(s *sweepPoller, now pollerState) {
	if *s.state.Swap(&now) == now {
		return
	}
	if now.refusal != "" {
		w.Notify(fmt.Sprintf("this worker takes no trial of %s: %s", s.active.Sweep, now.refusal))
	} else if !w.Local {
		w.Notify("taking trials of " + s.active.Sweep)
	}
	wait.Wake(w.stateChanged)
}

// Without a checksum of ours, the SDK reads and hashes the whole binary before its first poll.
var nameBinary = sync.OnceFunc(func() { sdk.SetBinaryChecksum("ablate") })

// poll takes the sweep's activities until ctx ends, or Temporal turns the worker away.
func (w *worker) poll(ctx context.Context, s *sweepPoller, sweep *activities.SweepRunner) {
	nameBinary()
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	complain := func(err error) {
		if ctx.Err() == nil {
			w.Notify(fmt.Sprintf("asking Temporal for trials of %s: %v; trying again", s.active.Sweep, err))
		}
		giveUp()
	}
	poller := sdk.New(w.temporal, s.active.Queue, sdk.Options{
		Identity:                           w.runner.Name,
		DisableWorkflowWorker:              true,
		MaxConcurrentActivityExecutionSize: sweep.Capacity(),
		MaxHeartbeatThrottleInterval:       protocol.Silence,
		WorkerStopTimeout:                  time.Minute, // for trials to be handed back, and their activities to say so
		OnFatalError:                       complain,
	})
	poller.RegisterActivityWithOptions(sweep.RunTrial, activity.RegisterOptions{Name: protocol.Activity})
	if err := poller.Start(); err != nil {
		complain(err)
		return
	}
	w.setState(s, pollerState{capacity: sweep.Capacity()})
	<-ctx.Done()
	poller.Stop()
}
