package coordinator

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/worker"

	"ablate/internal/control"
	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/usage"
	"ablate/internal/wait"
	"ablate/workflows"
)

// connect reaches the external Temporal server, or starts the embedded one.
func (c *Coordinator) connect(ctx context.Context) error {
	options, external, err := link.External()
	if err != nil {
		return err
	}
	if c.log, err = os.OpenFile(c.Home.TemporalLog(), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	owner, patience := &c.lock.Owner, protocol.CallLimit
	if owner.Address == options.HostPort {
		patience = link.Brief // whoever Temporal lists is most likely this home's last coordinator
	}
	if c.external = external; external {
		owner.Address, owner.Namespace, owner.Token = options.HostPort, options.Namespace, ""
	} else {
		owner.Token = cmp.Or(owner.Token, rand.Text())
		if owner.Address, err = c.Embed(owner.Address, owner.Token, c.log.Name()); err != nil {
			return err
		}
		options = client.Options{
			HostPort: owner.Address, Credentials: client.NewAPIKeyStaticCredentials(owner.Token),
			ConnectionOptions: client.ConnectionOptions{TLSDisabled: true},
		}
	}
	if c.temporal, err = link.Open(options, c.log); err != nil || !external {
		return err
	}
	other, taken, err := link.Find(ctx, c.temporal, patience)
	if err != nil {
		return fmt.Errorf("reaching Temporal at %s, namespace %s: %w", options.HostPort, options.Namespace, err)
	}
	if taken {
		return usage.Errorf("Temporal's namespace %s already has a coordinator, for %s on host %s; give this one another with TEMPORAL_NAMESPACE",
			options.Namespace, other.Home, other.Host)
	}
	return nil
}

// shorten keeps only the last MiB of a log that has grown beyond four. All who write to it append.
func shorten(log *os.File) error {
	info, err := log.Stat()
	if err != nil || info.Size() < 4<<20 {
		return err
	}
	tail := make([]byte, 1<<20)
	if _, err := log.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return err
	}
	if err := log.Truncate(0); err != nil {
		return err
	}
	_, err = log.Write(tail[bytes.IndexByte(tail, '\n')+1:])
	return err
}

// listen runs the workflows, and answers other processes, until ctx ends.
func (c *Coordinator) listen(ctx context.Context) (err error) {
	c.answer = link.Answer(&archiver{Scheduler: c.scheduler, c: c}, control.Handler(&control.Local{Home: c.Home, Workloads: c.Workloads, DB: c.DB}))
	c.lock.Owner.Key = rand.Text()
	if c.lock.Owner.Direct, err = link.ServeLoopback(ctx, c.lock.Owner.Key, c.answer); err != nil {
		return err
	}
	w := sdk.New(c.temporal, link.Queue, sdk.Options{
		MaxConcurrentActivityTaskPollers:   8,
		MaxConcurrentWorkflowTaskPollers:   4,
		MaxConcurrentActivityExecutionSize: 1 << 14,     // each relayed worker has a call that waits
		DeadlockDetectionTimeout:           time.Minute, // a busy machine is no deadlock
		OnFatalError: func(err error) {
			select {
			case c.fatal <- fmt.Errorf("polling Temporal: %w", err):
			default:
			}
		},
	})
	w.RegisterWorkflow(workflows.Sweep)
	w.RegisterActivityWithOptions(c.scheduler.NextTrials, activity.RegisterOptions{Name: workflows.NextTrials})
	w.RegisterActivityWithOptions(c.scheduler.CancelSweep, activity.RegisterOptions{Name: workflows.CancelSweep})
	link.AnswerHello(w, link.Identity{Host: c.self.Host, Home: string(c.Home)})
	link.AnswerCaller(ctx, w, &c.background, c.answer)
	if c.external {
		if err := c.scheduler.EndLeftovers(ctx); err != nil {
			c.Notify("Temporal may go on showing the workflows of an earlier coordinator: " + err.Error())
		}
	}
	if err := w.Start(); err != nil {
		return fmt.Errorf("polling Temporal: %w", err)
	}
	if c.external { // the embedded server ends with the process, polls and all
		c.background.Go(func() {
			<-ctx.Done()
			c.scheduler.FinishWorkflows()
			stopped := make(chan struct{})
			go func() {
				defer close(stopped)
				w.Stop()
			}()
			wait.Sleep(context.Background(), 2*time.Second, stopped)
		})
	}
	return nil
}
