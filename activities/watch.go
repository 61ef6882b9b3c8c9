package activities

import (
	"sync"
	"time"

	"ablate/activities/supervisor"
)

const (
	tick = 100 * time.Millisecond
	// longestTick is the most that counts between two ticks. A longer gap means that the machine slept.
	longestTick = time.Second
	// A program that has been sent SIGTERM is killed after its grace, not counting the copying of a checkpoint.
	suspendGrace = supervisor.Grace
	timeoutGrace = 5 * time.Second
	// settling is how long an elastic program's share of the cores must have changed before it is restarted.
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
	supervisor.Exit
	err       error
	asked     request
	catches   bool  // it has a handler for SIGTERM
	malformed error // a report turned out unreadable when the output ended
}

// watch follows a process until it and its output have ended.
func (a *attempt) watch(process *supervisor.Process) (e ending) {
	a.talking.Store(false)
	defer process.Close()
	a.log.began, a.passedOver = a.log.size, ""
	var reading sync.WaitGroup
	var startedOver bool
	reading.Go(func() { startedOver, e.malformed = a.read(process) })
	exited := make(chan struct{})
	go func() {
		e.Exit, e.err = process.Wait()
		close(exited)
	}()
	go a.watchGPU(exited)
	e.asked, e.catches = a.supervise(process, exited)
	reading.Wait()
	if startedOver && e.Status == 0 && e.asked == unasked && e.err == nil {
		a.dropStale()
	}
	a.measure(e)
	return e
}

// supervise keeps the clocks and signals the process, until it has exited.
func (a *attempt) supervise(process *supervisor.Process, exited <-chan struct{}) (asked request, catches bool) {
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
			return asked, catches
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
			last, catches = time.Now(), catches || process.CatchesTerm()
		}
		switch limit := a.sweep.definition.Timeout; {
		case asked == toResize:
			// It ends at its next step, however long that takes.
		case asked != unasked:
			if a.awake > killAt {
				process.Kill()
			}
		case limit > 0 && a.awake-a.began > limit:
			ask(toTimeOut, timeoutGrace)
		case !a.needsResize():
			settledAt = a.awake
		case a.awake-settledAt > settling:
			ask(toResize, 0)
		}
	}
}

// needsResize reports whether an elastic program has more threads than its share of the cores,
// or far fewer, as at a sweep's tail.
func (a *attempt) needsResize() bool {
	share := a.reservation.Threads(0)
	return a.sweep.traits.Elastic && a.talking.Load() && (share < a.threads || 2*share >= 3*a.threads)
}
