package worker

import (
	"context"
	"fmt"
	"slices"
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

// sweepPoller checks that the worker can run a sweep, and then claims its trials.
type sweepPoller struct {
	active   protocol.ActiveSweep
	location string // of the checkpoints
	stop     context.CancelFunc
	state    atomic.Pointer[pollerState]

	wanted  context.Context
	ready   chan context.Context // gets one that lasts for as long as the sweep has trials to start
	unready context.CancelFunc   // nil while it has none
}

func (s *sweepPoller) setReady(ready bool) {
	if ready && s.unready == nil {
		select {
		case <-s.ready: // the last one was not used
		default:
		}
		ctx, cancel := context.WithCancel(s.wanted)
		s.unready = cancel
		s.ready <- ctx
	} else if !ready && s.unready != nil {
		s.unready()
		s.unready = nil
	}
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
		s := &sweepPoller{active: active, location: location, stop: stop, wanted: wanted, ready: make(chan context.Context, 1)}
		s.state.Store(&pollerState{})
		w.sweeps[active.Sweep] = s
		w.tasks.Go(func() { w.serve(wanted, s, store) })
	}
	for name, s := range w.sweeps {
		s.setReady(slices.Contains(list.Ready, name))
	}
	if len(list.Sweeps) > 0 {
		w.startPolling()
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
				w.offer(ctx, s, sweep)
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

// offer has the sweep's trials claimed whenever it has any, until ctx ends.
func (w *worker) offer(ctx context.Context, s *sweepPoller, sweep *activities.SweepRunner) {
	w.setState(s, pollerState{capacity: sweep.Capacity()})
	for {
		select {
		case <-ctx.Done():
			return
		case ready := <-s.ready:
			sweep.Offer(ready)
		}
	}
}

// poll takes the worker's activities until ctx ends, or Temporal turns it away.
func (w *worker) poll(ctx context.Context) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	complain := func(err error) {
		if ctx.Err() == nil && !w.complained.Swap(true) {
			w.Notify(fmt.Sprintf("asking Temporal for trials: %v; trying again", err))
		}
		giveUp()
	}
	poller := sdk.New(w.temporal, protocol.WorkerQueue(w.runner.Name), sdk.Options{
		Identity:                           w.runner.Name,
		DisableWorkflowWorker:              true,
		MaxConcurrentActivityExecutionSize: 1 << 14, // slots are counted before there is an activity
		MaxHeartbeatThrottleInterval:       time.Second,
		WorkerStopTimeout:                  time.Second, // for the last activities to say how they ended
		OnFatalError:                       complain,
	})
	poller.RegisterActivityWithOptions(w.runner.RunTrial, activity.RegisterOptions{Name: protocol.Activity})
	if err := poller.Start(); err != nil {
		complain(err)
		return
	}
	w.complained.Store(false)
	<-ctx.Done()
	poller.Stop()
}
