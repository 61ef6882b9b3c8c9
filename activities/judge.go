package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"ablate/activities/supervisor"
	"ablate/internal/protocol"
	"ablate/internal/wait"
	"ablate/sweeps"
)

// finishes is what a worker has seen of how a sweep's trials end.
type finishes struct {
	steps   atomic.Int64 // the step at which the latest trial finished, plus 1 so that 0 means none
	cleanUp atomic.Int64 // likewise, for one that was found to finish by signalling its own process group
}

var finishesBySweep sync.Map

func (a *attempt) finishes() *finishes {
	h, _ := finishesBySweep.LoadOrStore([3]string{a.sweep.active.Sweep, a.sweep.active.Revision, a.sweep.definition.Dir}, &finishes{})
	return h.(*finishes)
}

// judge says what the end of the process means for the trial.
//
// A program that signals its own process group may be cleaning up at its end, or be stopping early as if a scheduler
// had asked. It is run again to find out, and has finished if it gets no further than it did before.
func (a *attempt) judge(e ending, furthest int64) (end protocol.End, again bool) {
	h, step := a.finishes(), a.counters.Step
	// What signalled the program may be about to signal the worker, as at the end of a cluster job.
	switch {
	case e.asked != unasked:
	case e.err != nil, e.Signal == supervisor.FromOutside, e.Signal == supervisor.NoSignal && signalled(e.Status):
		wait.Sleep(a.suspended, time.Second, nil)
	case e.Status == 0 && e.catches && a.meaning(e) != sweeps.ExitDone && step+1 != h.steps.Load():
		wait.Sleep(a.suspended, min(time.Second, a.awake), nil)
	}
	if end, decided := a.knownEnd(e); decided {
		return end, false
	}
	if e.Signal == supervisor.FromWithin {
		if _, crashed := a.log.complaint(); !crashed && signalled(e.Status) && e.Status.Signal() != syscall.SIGKILL {
			e.Status = 0 // it died of its own signal
		}
		if known := h.cleanUp.Load(); e.Status == 0 && step > furthest && (known == 0 || step+1 < known) {
			return protocol.End{}, true
		} else if e.Status == 0 && step <= furthest {
			h.cleanUp.Store(step + 1)
		}
	}
	if e.Status == 0 && e.malformed != nil {
		return a.failure(protocol.Incurable, "malformed report: "+e.malformed.Error()), false
	} else if e.Status == 0 {
		h.steps.Store(step + 1)
		return a.success(), false
	}
	if err := a.scratch.checkRoom(); err != nil {
		return protocol.End{Outcome: protocol.Lost, Error: err.Error()}, false
	}
	return a.failure(protocol.Failed, a.describe(e.Status)), false
}

// meaning is what the workload says of an exit status, or 0.
func (a *attempt) meaning(e ending) sweeps.Exit { return a.sweep.traits.Exits[e.Status.ExitStatus()] }

// knownEnd decides the cases in which the worker or the workload knows why the process ended.
func (a *attempt) knownEnd(e ending) (end protocol.End, decided bool) {
	exit := a.meaning(e)
	switch cause := context.Cause(a.stopped); {
	case errors.Is(cause, errStopped):
		end.Outcome = protocol.Stopped
	case cause != nil:
		end = protocol.End{Outcome: protocol.Incurable, Error: cause.Error()}
	case e.err != nil:
		end = protocol.End{Outcome: protocol.Lost, Error: e.err.Error()}
	case e.asked == toTimeOut:
		end = a.failure(protocol.Failed, fmt.Sprintf("timed out after %v", a.sweep.definition.Timeout))
	case exit == sweeps.ExitDone:
		end = a.success()
	case exit == sweeps.ExitIncurable:
		end = protocol.End{Outcome: protocol.Incurable, Error: a.log.statedError()}
	case exit == sweeps.ExitGPUFull, exit == sweeps.ExitGPUFailed:
		end = a.gpuFault(exit == sweeps.ExitGPUFull)
	case a.suspended.Err() != nil, exit == sweeps.ExitSuspended:
		end.Outcome = protocol.HandedBack // not done even with status 0, which is how many programs leave after SIGTERM
	case e.Signal == supervisor.FromOutside:
		end = protocol.End{Outcome: protocol.Lost, Error: "a signal from outside interrupted it"}
	}
	return end, end.Outcome != ""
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
	switch complaint, isError := a.log.complaint(); {
	case status.Signaled() && isError && status.Signal() == syscall.SIGTERM:
		return "killed by SIGTERM, after " + complaint
	case status.Signal() == syscall.SIGKILL:
		return "killed by SIGKILL, perhaps for lack of memory"
	case status.Signaled():
		return "killed by " + unix.SignalName(status.Signal())
	case complaint != "":
		return fmt.Sprintf("exit status %d: %s", status.ExitStatus(), complaint)
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}

func (a *attempt) failure(outcome protocol.Outcome, cause string) protocol.End {
	return protocol.End{Outcome: outcome, Error: strings.TrimSpace(cause + "\n" + strings.Join(a.log.lastLines(), "\n"))}
}

// success is the end of a program that exited with 0. It must have reported the sweep's metric.
func (a *attempt) success() protocol.End {
	metric := a.sweep.definition.Metric
	if a.scored || metric == "" || a.Reported {
		return protocol.End{Outcome: protocol.Done}
	}
	hint := fmt.Sprintf(`print lines such as ablate: {"step": 1, %q: 0.5}, or give the sweep a pattern that finds it in the output`, metric)
	if names := slices.Sorted(maps.Keys(a.reported)); len(names) > 0 {
		hint = "it reported " + strings.Join(names[:min(len(names), 20)], ", ")
	}
	return a.failure(protocol.Incurable, fmt.Sprintf("the trial never reported the sweep's metric %s: %s", metric, cmp.Or(a.passedOver, hint)))
}

// gpuFault is the end of a program whose GPU was full or failed. The trial is handed back, but never to meet the same fault
// for ever: either the worker changes what it offers, or the trial's next fault here counts against its retries.
func (a *attempt) gpuFault(full bool) protocol.End {
	r, slot := a.sweep.runner, a.reservation.Slots[0]
	end := protocol.End{Outcome: protocol.HandedBack, Error: a.log.statedError()}
	r.Notify(fmt.Sprintf("trial %s on %s: %s", a.Trial, slot.Device, end.Error))
	if full && a.reservation.Retire() {
		r.Notify(slot.Device + " has no room for all its slots, and gives one up")
		return end
	}
	err := a.sweep.traits.CheckGPU(a.suspended, slot.GPU)
	if a.suspended.Err() != nil {
		return end
	}
	if err != nil {
		r.Notify(fmt.Sprintf("%s no longer passes its check: %v", slot.Device, err))
		r.LostGPU()
	} else if _, again := r.gpuFaults.LoadOrStore(a.Trial, true); again {
		end.Outcome = protocol.Failed
	}
	return end
}
