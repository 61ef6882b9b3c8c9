package activities

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"ablate/activities/keeper"
	"ablate/activities/ledger"
	"ablate/internal/checkpoints"
	"ablate/internal/slots"
)

// attempt is one try at a trial, from its claim to its last commit.
type attempt struct {
	ledger.Assignment
	sweep   *Sweep
	builtIn bool
	lease   *slots.Lease
	keeper  *keeper.Keeper
	scratch scratch
	dir     string            // where a user's program starts
	secrets map[string]string // the macro to store in place of each value of an ${envvar:…}; set by launch
	threads int
	outbox  *outbox

	// stopped ends when the program is to be killed, with the reason as its cause.
	stopped context.Context
	stop    context.CancelCauseFunc
	// suspended ends then too, and also when the program is to checkpoint and leave.
	suspended context.Context
	suspend   context.CancelFunc

	awake   time.Duration // that the program has run
	held    atomic.Bool   // the program is waiting for the worker, so its clocks stand still
	talking atomic.Bool   // the current process has reported

	mu       sync.Mutex // for the rest, which both of the program's streams write
	step     int64
	saved    int // checkpoints so far
	log      log
	reported map[string]string // metrics' names, each kept once
}

// errStopped is the cause when the ledger wants no more of an attempt.
var errStopped = errors.New("stopped")

func newAttempt(s *Sweep, assignment ledger.Assignment, lease *slots.Lease, k *keeper.Keeper) *attempt {
	a := &attempt{
		Assignment: assignment, sweep: s, builtIn: s.definition.Command == nil, lease: lease, keeper: k,
		dir: s.dir, scratch: scratchOf(k), outbox: newOutbox(), reported: map[string]string{},
	}
	a.log.keep = a.outbox.addLog
	a.stopped, a.stop = context.WithCancelCause(context.Background())
	a.suspended, a.suspend = context.WithCancel(a.stopped)
	lease.Start(a.builtIn && s.program.device(lease) == "cpu")
	a.threads = lease.Threads(a.Waiting)
	return a
}

func (a *attempt) run() {
	defer a.stop(nil)
	defer context.AfterFunc(a.sweep.runner.Draining, a.suspend)()
	var delivery sync.WaitGroup
	delivery.Go(a.deliver)
	end := a.sweep.program.run(a)
	end.Awake = a.awake
	a.log.close()
	a.outbox.end(end)
	delivery.Wait()
}

func (a *attempt) execute() ledger.End {
	if err := a.restore(); err != nil {
		return ledger.End{Outcome: ledger.HandedBack, Error: err.Error()}
	}
	for a.suspended.Err() == nil {
		program, err := a.launch()
		var process *keeper.Process
		if err == nil {
			if process, err = a.keeper.Run(program); err != nil {
				err = fmt.Errorf("starting %s: %w%s", program.Args[0], err, startHint(err))
			}
		}
		if err != nil {
			return ledger.End{Outcome: startOutcome(err), Error: err.Error()}
		}
		if ending := a.watch(process); !ending.resized() {
			return a.judge(ending)
		}
		a.threads = a.lease.Threads(0)
		a.log.note("going on from step %d with %d thread(s)", a.step, a.threads)
	}
	return ledger.End{Outcome: ledger.HandedBack}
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

func startOutcome(err error) ledger.Outcome {
	switch {
	case errors.Is(err, keeper.ErrLost), errors.Is(err, syscall.ENOSPC):
		return ledger.Lost
	case errors.As(err, new(unstartable)), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.ENOEXEC):
		return ledger.Unstartable
	}
	return ledger.Failed
}

// restore fills the checkpoint folder from the newest sound checkpoint.
func (a *attempt) restore() error {
	var start ledger.Start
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
			start.From, a.step = checkpoint, checkpoint.Step
			a.log.note("resuming from the checkpoint of step %d", a.step)
			break
		}
		start.Damaged = append(start.Damaged, checkpoint.Key)
		a.log.note("%v", damage)
		a.sweep.runner.Notify(damage.Error() + "; going back to what came before it")
	}
	a.outbox.start(start)
	return nil
}

// commitWait is how long a program waits for its checkpoint to be in the ledger, once it is in the store.
const commitWait = 2 * time.Second

// checkpoint copies the folder and lets the program go on. While the store fails the program waits, since
// work past here could be lost.
func (a *attempt) checkpoint(best bool, p *keeper.Process) {
	a.held.Store(true)
	defer a.held.Store(false)
	a.saved++
	key := checkpoints.Key(a.Trial, a.Attempt, a.Claim, a.saved, a.step)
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
		a.outbox.addCheckpoint(ledger.Checkpoint{Key: key, Step: a.step, Best: best}, commitWait)
		if err := a.sweep.checkpoints.Delete(a.stopped, a.outbox.thin()...); err != nil {
			a.log.note("%v", err)
		}
	}
	p.Tell("ok\n")
}
