package activities

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ablate/activities/keeper"
	"ablate/activities/ledger"
)

const (
	tick = 100 * time.Millisecond
	// longestTick is the most that counts between two ticks. A longer gap means that the machine slept.
	longestTick = time.Second
	// A program that has been sent SIGTERM is killed after its grace, not counting the copying of a checkpoint.
	suspendGrace = 20 * time.Second
	timeoutGrace = 5 * time.Second
	// settling is how long the trainer's share of the cores must have changed before it is restarted.
	settling = time.Second
)

// request is why the worker asked a process to end.
type request int

const (
	unasked request = iota
	toSuspend
	toTimeOut
	toResize
)

// ending is how a process ended.
type ending struct {
	status syscall.WaitStatus
	err    error
	asked  request
}

func (e ending) resized() bool {
	return e.asked == toResize && e.status.ExitStatus() == statusTerminated
}

// watch follows a process until it and its output have ended.
func (a *attempt) watch(process *keeper.Process) (e ending) {
	a.talking.Store(false)
	defer process.Close()
	var readers sync.WaitGroup
	readers.Go(func() { a.read(process.Stdout, true, process) })
	readers.Go(func() { a.read(process.Stderr, false, process) })
	exited := make(chan struct{})
	go func() {
		e.status, e.err = process.Wait()
		close(exited)
	}()
	asked := a.supervise(process, exited)
	readers.Wait()
	e.asked = asked
	return e
}

// supervise keeps the clocks and signals the process, until it has exited.
func (a *attempt) supervise(process *keeper.Process, exited <-chan struct{}) (asked request) {
	var killAt, settledAt time.Duration // on the attempt's clock
	ask := func(why request, grace time.Duration) {
		if asked == unasked {
			asked, killAt = why, a.awake+grace
			process.Terminate()
		}
	}
	suspended, stopped := a.suspended.Done(), a.stopped.Done()
	for last, ticks := time.Now(), time.Tick(tick); ; {
		select {
		case <-exited:
			a.awake += min(time.Since(last), longestTick)
			return asked
		case <-suspended:
			suspended = nil
			ask(toSuspend, suspendGrace)
		case <-stopped:
			stopped = nil
			process.Kill()
		case <-ticks:
			if !a.held.Load() {
				a.awake += min(time.Since(last), longestTick)
			}
			last = time.Now()
		}
		switch limit := a.sweep.definition.Timeout; {
		case asked == toResize:
			// The trainer ends at its next step, however long that takes.
		case asked != unasked:
			if a.awake > killAt {
				process.Kill()
			}
		case limit > 0 && a.awake > limit:
			ask(toTimeOut, timeoutGrace)
		case !a.misfits():
			settledAt = a.awake
		case a.awake-settledAt > settling:
			ask(toResize, 0)
		}
	}
}

// misfits reports whether the trainer has more threads than its share of the cores, or far fewer, as at a
// sweep's tail. Its results do not depend on the number, so it can checkpoint and go on with another.
func (a *attempt) misfits() bool {
	share := a.lease.Threads(0)
	return a.builtIn && a.talking.Load() && (share < a.threads || 2*share >= 3*a.threads)
}

// judge says what the end of the process means for the trial.
func (a *attempt) judge(e ending) ledger.End {
	status := e.status.ExitStatus() // -1 after a signal
	if e.asked == unasked && (signalled(e.status) || e.err != nil) {
		// What signalled the program may be about to signal the worker, as at the end of a cluster job.
		sleep(a.suspended, time.Second)
	}
	switch cause := context.Cause(a.stopped); {
	case errors.Is(cause, errStopped):
		return ledger.End{Outcome: ledger.Stopped}
	case cause != nil:
		return ledger.End{Outcome: ledger.Incurable, Error: cause.Error()}
	case e.err != nil:
		return ledger.End{Outcome: ledger.Lost, Error: e.err.Error()}
	case e.asked == toTimeOut:
		return a.failure(ledger.Failed, fmt.Sprintf("timed out after %v", a.sweep.definition.Timeout))
	case a.builtIn && status == 0:
		return a.success()
	case a.builtIn && (status == statusBadInput || status == statusDiverged):
		return ledger.End{Outcome: ledger.Incurable, Error: strings.TrimPrefix(a.log.lastComplaint, "ablate: ")}
	case a.builtIn && (status == statusGPUFull || status == statusGPUFailed):
		return a.gpuFault(status == statusGPUFull)
	case a.suspended.Err() != nil, a.builtIn && status == statusTerminated:
		// Not done even with status 0, which is how many programs leave after SIGTERM.
		return ledger.End{Outcome: ledger.HandedBack}
	case status == 0:
		return a.success()
	}
	if err := a.scratch.checkRoom(); err != nil {
		return ledger.End{Outcome: ledger.Lost, Error: err.Error()}
	}
	return a.failure(ledger.Failed, a.describe(e.status))
}

// signalled reports whether a process, or the child of a shell, was ended from outside.
func signalled(status syscall.WaitStatus) bool {
	signal := status.Signal()
	if status.Exited() {
		signal = syscall.Signal(status.ExitStatus() - 128)
	}
	return slices.Contains([]syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL}, signal)
}

func (a *attempt) describe(status syscall.WaitStatus) string {
	switch {
	case status.Signal() == syscall.SIGKILL:
		return "killed by SIGKILL, perhaps for lack of memory"
	case status.Signaled():
		return "killed by " + unix.SignalName(status.Signal())
	case a.log.lastComplaint != "":
		return fmt.Sprintf("exit status %d: %s", status.ExitStatus(), a.log.lastComplaint)
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}

func (a *attempt) failure(outcome ledger.Outcome, cause string) ledger.End {
	return ledger.End{Outcome: outcome, Error: strings.TrimSpace(cause + "\n" + a.log.lastLines())}
}

// success is the end of a program that exited with 0. It must have reported the sweep's metric.
func (a *attempt) success() ledger.End {
	metric := a.sweep.definition.Metric
	if _, reported := a.reported[metric]; reported || metric == "" || a.Reported {
		return ledger.End{Outcome: ledger.Done}
	}
	hint := fmt.Sprintf(`print lines such as ablate: {"step": 1, %q: 0.5}, or give the sweep a pattern that finds it in the output`, metric)
	if names := slices.Sorted(maps.Keys(a.reported)); len(names) > 0 {
		hint = "it reported " + strings.Join(names[:min(len(names), 20)], ", ")
	}
	return a.failure(ledger.Incurable, fmt.Sprintf("the trial never reported the sweep's metric %s: %s", metric, hint))
}
