// Package worker offers this machine's slots to a coordinator, and runs the trials that it is given.
package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"golang.org/x/sys/unix"

	"ablate/activities"
	"ablate/internal/checkpoints"
	"ablate/internal/home"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/internal/slurm"
	"ablate/internal/wait"
	"ablate/sweeps"
	"ablate/sweeps/snapshot"
)

// Options configure a worker.
type Options struct {
	Slots        int // 0 for the machine's default
	Workloads    sweeps.Workloads
	Device       string // auto, cpu, cuda or cuda:N
	DataRoot     string // where this host has its copy of the data; "" for the coordinator's paths
	Checkpoints  string // where this host finds the checkpoints; "" for where the coordinator says
	Cache        string // a folder for what is known of the data
	ExitWhenIdle bool
	ExitWhenAway time.Duration // without the coordinator; 0 waits for ever
	InRun        bool          // this process is a `run` that follows another coordinator

	Local  bool         // the scheduler is in this process
	Notify func(string) // takes notices for the user; it is called from many goroutines

	store *checkpoints.Store // if set, it stands in for the one that the coordinator names
}

type worker struct {
	Options
	temporal     client.Client
	runner       *activities.Runner
	sweeps       map[string]*sweepPoller // by name
	stores       map[string]*checkpoints.Store
	stateChanged chan struct{}
	tasks        sync.WaitGroup // one for each sweep, and one for Temporal
	startPolling func()
	complained   atomic.Bool // of Temporal
	announced    int
	away         bool
	heard        time.Time // when the coordinator last answered
}

// Run serves a scheduler's sweeps until ctx ends, or until there is no work if so asked. It then checkpoints
// its trials, hands them back, and returns nil.
func Run(ctx context.Context, temporal client.Client, scheduler protocol.Scheduler, options Options) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	if options.Notify == nil {
		options.Notify = func(string) {}
	}
	for _, path := range []*string{&options.DataRoot, &options.Cache} { // trials run in other folders
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	for {
		if err := options.work(ctx, temporal, scheduler, host); !errors.Is(err, errLostGPU) {
			return err
		}
		options.Notify("looking at the GPUs again")
	}
}

// errLostGPU is why a worker hands its trials back and starts again.
var errLostGPU = errors.New("a GPU was lost")

func (o Options) chooseGPUs(ctx context.Context) (gpus []slots.Slot, checked bool, err error) {
	for _, workload := range o.Workloads {
		if chooser, ok := workload.(sweeps.GPUChooser); ok {
			return chooser.ChooseGPUs(ctx, o.Device, o.Notify)
		}
	}
	if o.Device != "cpu" {
		gpus = slots.DeclaredGPUs(ctx)
	}
	return gpus, false, nil
}

// work runs the worker on the GPUs that are sound now, until it leaves or loses one.
func (o Options) work(ctx context.Context, temporal client.Client, scheduler protocol.Scheduler, host string) error {
	gpus, checked, err := o.chooseGPUs(ctx)
	if err != nil {
		return err
	}
	ctx, drain := context.WithCancelCause(ctx)
	defer drain(nil)
	name := fmt.Sprintf("%s-%d-%s", host, os.Getpid(), strings.ToLower(rand.Text()[:4]))
	if job := slurm.OwnJob(); job != "" {
		name += "-job" + job // for people, who will look for its output
	}
	w := &worker{
		Options: o, temporal: temporal, heard: time.Now(),
		sweeps: map[string]*sweepPoller{}, stores: map[string]*checkpoints.Store{}, stateChanged: make(chan struct{}, 1),
		runner: &activities.Runner{
			Name: name, Host: host, PID: os.Getpid(),
			Workloads: o.Workloads, Scheduler: scheduler, Local: o.Local, InRun: o.InRun, SeesHome: seesHome, Slots: slots.OfMachine(o.Slots, gpus).Exclusive(o.Notify),
			CheckedGPUs: checked, LostGPU: func() { drain(errLostGPU) },
			DataRoot: o.DataRoot, Cache: o.Cache, Notify: o.Notify, Draining: ctx,
		},
	}
	if !w.Local || checked {
		devices := w.runner.Slots.Devices()
		w.Notify(fmt.Sprintf("worker %s offers %d slot(s) on %s", w.runner.Name, len(devices), strings.Join(slices.Compact(slices.Sorted(slices.Values(devices))), ", ")))
	}
	polling, stopPolling := context.WithCancel(context.WithoutCancel(ctx))
	defer stopPolling()
	w.startPolling = sync.OnceFunc(func() {
		w.tasks.Go(func() {
			for w.poll(polling); wait.Sleep(polling, time.Second, nil); w.poll(polling) {
			}
		})
	})
	err = w.follow(ctx)
	if err == nil && errors.Is(context.Cause(ctx), errLostGPU) {
		err = errLostGPU
	}
	drain(nil)
	return errors.Join(err, w.leave(stopPolling))
}

// follow announces the worker, and keeps its sweeps in step with the scheduler's.
func (w *worker) follow(ctx context.Context) error {
	for stamp := ""; ; {
		list, err := w.announce(ctx, stamp)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && w.ExitWhenAway > 0 && time.Since(w.heard) > w.ExitWhenAway:
			w.Notify(fmt.Sprintf("the coordinator has not answered for %v (%v); leaving", w.ExitWhenAway, err))
			return nil
		case err != nil:
			if !w.away {
				w.Notify(fmt.Sprintf("the coordinator is away (%v); any trials go on, and their reports are kept", err))
			}
		case list.Protocol != protocol.Version:
			return fmt.Errorf("the coordinator speaks protocol %d, and this worker %d; run the same ablate everywhere", list.Protocol, protocol.Version)
		case w.ExitWhenIdle && list.Idle: // a slot that is still busy is only clearing up
			w.Notify("nothing is queued or running; leaving")
			return nil
		default:
			if w.heard = time.Now(); w.away {
				w.Notify("the coordinator is back")
			}
			w.runner.Pace.Store(&list.Pace)
			if err := w.reconcile(ctx, list); err != nil {
				return err
			}
		}
		if w.away = err != nil; !w.away && list.Stamp != stamp {
			w.runner.Probe()
		}
		if stamp = list.Stamp; w.away {
			stamp = "" // so that the next answer comes at once
			wait.Sleep(ctx, 500*time.Millisecond, nil)
		}
	}
}

// announce waits for a list with another stamp. It starts again whenever the worker has news of its own.
func (w *worker) announce(ctx context.Context, stamp string) (protocol.WorkList, error) {
	for {
		call, cancel := context.WithTimeout(ctx, protocol.LongestHold+protocol.CallLimit)
		news := make(chan bool)
		select {
		case <-w.stateChanged:
		default:
		}
		go func() {
			select {
			case <-w.stateChanged:
				cancel()
				news <- true
			case <-call.Done():
				news <- false
			}
		}()
		self := w.describe()
		self.Stamp = stamp
		list, err := w.runner.Scheduler.Announce(call, self)
		if cancel(); !<-news {
			return list, err
		}
	}
}

func (w *worker) describe() protocol.Worker {
	r := w.runner
	w.announced++
	self := protocol.Worker{
		Name: r.Name, Host: r.Host, PID: r.PID, Job: slurm.OwnJob(), Protocol: protocol.Version,
		Devices: r.Slots.Devices(), Seq: w.announced, Serves: map[string]int{}, Refuses: map[string]string{},
	}
	for _, workload := range w.Workloads {
		self.Version = strings.TrimSpace(self.Version + " " + workload.Version())
	}
	for name, s := range w.sweeps {
		if state := s.state.Load(); state.refusal != "" {
			self.Refuses[name] = state.refusal
		} else if state.capacity > 0 {
			self.Serves[s.active.Workflow] = state.capacity
		}
	}
	return self
}

// leave hands the trials back and says goodbye.
func (w *worker) leave(stopPolling func()) (err error) {
	if busy := w.runner.Slots.Busy(); busy > 0 && !w.Local {
		w.Notify("checkpointing the trials and handing them back")
	}
	w.runner.Wait()
	stopPolling()
	clear(w.sweeps)
	goodbye := w.describe()
	goodbye.Leaving = true
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_, _ = w.runner.Scheduler.Announce(ctx, goodbye) // a coordinator that misses this notices the silence
	go func() {
		w.tasks.Wait()
		cancel()
	}()
	<-ctx.Done() // the pollers take long to stop when Temporal is away
	for _, store := range w.stores {
		err = errors.Join(err, store.Close())
	}
	return err
}

func seesHome(path, mark string) bool {
	owner, _, _ := home.Home(path).Owner()
	return owner.ID == mark && unix.Access(path, unix.W_OK) == nil
}

// Try runs one trial in the foreground, on the slot that a worker would give it, and returns its exit status.
func Try(ctx context.Context, o Options, definition protocol.Definition, code *snapshot.Snapshot, assignment protocol.Assignment) (status int, err error) {
	gpus, checked, err := o.chooseGPUs(ctx)
	if err != nil {
		return 0, err
	}
	draining, drain := context.WithCancel(context.WithoutCancel(ctx)) // Ctrl-C is the program's
	runner := &activities.Runner{Workloads: o.Workloads, Slots: slots.OfMachine(max(1, len(gpus)), gpus), CheckedGPUs: checked, Cache: o.Cache, Notify: o.Notify, Draining: draining}
	defer runner.Wait()
	defer drain()
	return runner.Try(draining, definition, code, assignment)
}
