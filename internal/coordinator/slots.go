package coordinator

import (
	"context"
	"errors"
	"io"

	"ablate/internal/link"
	"ablate/internal/scheduler"
	"ablate/internal/worker"
)

// ownWorker is a worker in this process.
type ownWorker struct {
	drain context.CancelFunc
	ended chan struct{}
	err   error
}

func startWorker(run func(context.Context) error) *ownWorker {
	ctx, drain := context.WithCancel(context.Background())
	w := &ownWorker{drain: drain, ended: make(chan struct{})}
	go func() {
		defer close(w.ended)
		w.err = run(ctx)
	}()
	return w
}

// work offers this machine's slots to the coordinator in this process.
func (c *Coordinator) work() *ownWorker {
	return startWorker(func(ctx context.Context) error {
		options := c.workerOptions()
		options.Local = true
		return worker.Run(ctx, c.temporal, scheduler.InProcess{Scheduler: c.scheduler}, options)
	})
}

// workForOther offers them to a coordinator in another process.
func (o Options) workForOther() *ownWorker {
	return startWorker(func(ctx context.Context) error {
		temporal, call, err := link.Connect(o.Home, io.Discard)
		if err != nil {
			return err
		}
		defer temporal.Close()
		o.Worker.InRun = true
		return worker.Run(ctx, temporal, &link.Scheduler{Call: call}, o.workerOptions())
	})
}

func (o Options) workerOptions() worker.Options {
	o.Worker.Workloads, o.Worker.Cache, o.Worker.Notify = o.Workloads, o.Home.Cache(), o.Notify
	return o.Worker
}

// gone is closed when the worker has ended. A nil worker never does.
func (w *ownWorker) gone() <-chan struct{} {
	if w == nil {
		return nil
	}
	return w.ended
}

// stop returns once the worker has checkpointed its trials and handed them back.
func (w *ownWorker) stop() error {
	if w == nil {
		return nil
	}
	w.drain()
	<-w.ended
	return w.err
}

var errWorkerEnded = errors.New("the worker in this process has ended")
