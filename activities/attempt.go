package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ablate/activities/report"
	"ablate/activities/supervisor"
	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/sweeps"
)

// attempt is one try at a trial, from its claim to its last commit.
type attempt struct {
	protocol.Assignment
	sweep       *SweepRunner
	workspace   sweeps.Workspace
	reservation *slots.Reservation
	supervisor  *supervisor.Supervisor
	scratch     scratch
	dir         string // where the program starts
	threads     int
	outbox      *outbox

	// stopped ends when the program is to be killed, with the reason as its cause.
	stopped context.Context
	stop    context.CancelCauseFunc
	// suspended ends then too, and also when the program is to checkpoint and leave.
	suspended context.Context
	suspend   context.CancelFunc

	awake   time.Duration // how long the program has run, not counting the time that it was held or the machine slept
	held    atomic.Bool   // the program is waiting for the worker, so its clocks stand still
	talking atomic.Bool   // the current process has reported

	usage       sweeps.Usage
	gpuMemory   atomic.Int64 // the peak in bytes that the driver has shown
	torchMemory int64        // the sum of the peaks that PyTorch has counted in the current program

	began time.Duration // the value of awake when the program was last started from a checkpoint or its beginning

	// While a process runs, only the goroutine that reads its output touches the fields below.
	counters   report.Counters
	saved      int // checkpoints so far
	log        log
	reported   map[string]string // the names of metrics and texts, with the one copy of each that is stored
	scored     bool              // the sweep's metric is among the numbers
	passedOver string            // the first thing in the output that was of no use
	executed   bool
}

// errStopped is the cause when the scheduler wants no more of an attempt.
var errStopped = errors.New("stopped")

func newAttempt(s *SweepRunner, assignment protocol.Assignment, reservation *slots.Reservation, k *supervisor.Supervisor) *attempt {
	a := &attempt{
		Assignment: assignment, sweep: s, reservation: reservation, supervisor: k,
		scratch: scratchOf(k), outbox: newOutbox(), reported: map[string]string{},
	}
	a.log.keep = a.outbox.addLog
	a.stopped, a.stop = context.WithCancelCause(context.Background())
	a.suspended, a.suspend = context.WithCancel(a.stopped)
	reservation.Start(s.traits.Elastic && s.device(reservation) == "cpu")
	a.threads = reservation.Threads(a.Waiting)
	return a
}

// run starts the program once await has returned.
func (a *attempt) run(c *claimed, await func()) {
	defer a.stop(nil)
	defer context.AfterFunc(a.sweep.runner.Draining, a.suspend)()
	var delivery sync.WaitGroup
	delivery.Go(func() { a.deliver(c) })
	await()
	end := a.runWithFiles()
	end.Awake, end.Usage, end.Error = a.awake, a.usage, a.log.hide(end.Error)
	a.log.close()
	a.outbox.end(end)
	delivery.Wait()
}

// execute runs the program to its end, from its newest checkpoint or its beginning. It may be called again.
func (a *attempt) execute() protocol.End {
	for furthest, round := int64(-1), 1; ; round++ {
		end, selfSignalled := a.runOnce(furthest)
		if !selfSignalled {
			return end
		} else if round == mostRounds {
			return a.failure(protocol.Failed, fmt.Sprintf("it signalled its own process group and left, %d times in a row", round))
		}
		furthest = max(furthest, a.counters.Step)
		a.log.note("the program signalled its own process group and left at step %d; running it again, to see if it had finished", a.counters.Step)
	}
}

// mostRounds is how often an attempt runs a program that keeps signalling its own process group, each time further on.
const mostRounds = 20

// runOnce is given the furthest step at which the program has left after signalling its own group, or -1. It
// returns true if the program did so again, and it is not yet known whether that is how it finishes.
func (a *attempt) runOnce(furthest int64) (end protocol.End, selfSignalled bool) {
	if err := a.restore(); err != nil {
		return protocol.End{Outcome: protocol.HandedBack, Error: err.Error()}, false
	}
	for a.suspended.Err() == nil {
		program, err := a.launch()
		var process *supervisor.Process
		if err == nil {
			if process, err = a.supervisor.Run(program); err != nil {
				err = fmt.Errorf("starting %s: %w%s", program.Args[0], err, startHint(err))
			}
		}
		if err != nil {
			return protocol.End{Outcome: startOutcome(err), Error: err.Error()}, false
		}
		if ending := a.watch(process); ending.asked != toResize || a.meaning(ending) != sweeps.ExitSuspended {
			return a.judge(ending, furthest)
		}
		a.threads = a.reservation.Threads(0)
		a.log.note("going on from step %d with %d thread(s)", a.counters.Step, a.threads)
	}
	return protocol.End{Outcome: protocol.HandedBack}, false
}

// startHint is for a program that was found and still could not be started.
func startHint(err error) string {
	switch {
	case errors.Is(err, syscall.ENOEXEC):
		return "; a script needs a first line such as #!/bin/sh"
	case errors.Is(err, syscall.ENOENT):
		return "; does its #! line name a missing interpreter, or has it Windows line ends?"
	}
	return ""
}

func startOutcome(err error) protocol.Outcome {
	switch {
	case errors.Is(err, supervisor.ErrLost), errors.Is(err, syscall.ENOSPC):
		return protocol.Lost
	case errors.As(err, new(sweeps.UnstartableError)), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return protocol.Unstartable
	}
	return protocol.Failed
}

// restore fills the checkpoint folder from the newest sound checkpoint.
func (a *attempt) restore() error {
	var start protocol.Start
	if len(a.reported) > 0 { // by an earlier process of this attempt
		a.Curves = nil
	}
	if start.Keep = len(a.Curves) > 0; start.Keep {
		start.From.Step = a.Step
	}
	a.counters, a.began = report.Counters{}, a.awake
	for _, checkpoint := range a.Checkpoints {
		var damage error
		err := a.sweep.runner.persist(a.suspended, func() error {
			err := a.sweep.checkpoints.Restore(a.suspended, checkpoint.Key, a.scratch.checkpoint())
			if damage = nil; errors.Is(err, checkpoints.ErrDamaged) {
				damage, err = err, a.sweep.checkpoints.Mounted(a.suspended)
			}
			return err
		})
		if err != nil {
			return err
		}
		if damage == nil {
			start.From, a.counters = checkpoint, report.Resume(checkpoint.Counters, checkpoint.Step)
			a.log.note("resuming from the checkpoint of step %d", checkpoint.Step)
			break
		}
		start.Damaged = append(start.Damaged, checkpoint.Key)
		a.log.note("%v", damage)
		a.sweep.runner.Notify(damage.Error() + "; going back to what came before it")
	}
	if a.executed && start.From.Key == "" {
		clear(a.reported)
		a.scored, a.Reported = false, a.Reported && start.Keep
		if err := errors.Join(os.RemoveAll(a.scratch.checkpoint()), os.Mkdir(a.scratch.checkpoint(), 0o777)); err != nil {
			return err
		}
	}
	a.executed = true
	a.outbox.start(start)
	return nil
}

// commitWait is how long a program waits for its checkpoint to be in the scheduler, once it is in the store.
const commitWait = 2 * time.Second

// checkpoint copies the folder and lets the program go on. While the store fails the program waits, since
// work past here could be lost.
func (a *attempt) checkpoint(best bool, p *supervisor.Process) {
	a.held.Store(true)
	defer a.held.Store(false)
	a.saved++
	key := checkpoints.Key(a.Trial, a.Attempt, a.Claim, a.saved, a.counters.Step)
	err := a.sweep.runner.persist(a.suspended, func() error {
		if err := a.sweep.checkpoints.Mounted(a.stopped); err != nil {
			return err
		}
		err := a.sweep.checkpoints.Save(a.stopped, key, a.scratch.checkpoint())
		if errors.Is(err, checkpoints.ErrUnreadable) {
			a.stop(err)
		}
		return err
	})
	if err != nil {
		a.log.note("%v", err)
	} else {
		checkpoint := protocol.Checkpoint{Key: key, Step: a.counters.Step, Best: best}
		if !a.sweep.traits.OwnSteps {
			checkpoint.Counters = a.counters.Save()
		}
		a.Checkpoints = append([]protocol.Checkpoint{checkpoint}, a.Checkpoints[:min(1, len(a.Checkpoints))]...)
		a.outbox.addCheckpoint(checkpoint, commitWait)
		if err := a.sweep.checkpoints.Delete(a.stopped, a.outbox.thin()...); err != nil {
			a.log.note("%v", err)
		}
	}
	p.Tell("ok\n")
}
