// Package activities runs one trial on one slot: a workload's program, as a
// child process that reports by printing lines.
package activities

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"ablate/activities/supervisor"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/internal/wait"
	"ablate/sweeps"
)

// Runner holds what the trials of one worker share.
type Runner struct {
	Name, Host string
	PID        int
	Scheduler  protocol.Scheduler
	Workloads  sweeps.Workloads
	Local      bool // the scheduler is in this process
	InRun      bool // this process is a `run` that follows another coordinator
	// SeesHome reports whether a path on this host is the home of the coordinator with that mark.
	SeesHome func(path, mark string) bool
	Slots    *slots.Pool
	DataRoot string // where this host has its copy of the data; "" for the coordinator's paths
	Cache    string // a folder for what is known of the data
	Notify   func(string)
	// Draining ends when the worker is to checkpoint its trials and hand them back.
	Draining context.Context
	// CheckedGPUs says that the slots' GPUs have passed their check. LostGPU is called when one no longer does, and must end Draining.
	CheckedGPUs bool
	LostGPU     func()

	// Pace is what the coordinator last asked for.
	Pace atomic.Pointer[protocol.Pace]

	supervisors supervisors
	claims      sync.Map   // a *claimed for each claim's key
	gpuFaults   sync.Map   // the trials that have had one
	mu          sync.Mutex // orders the start of an attempt against Wait
	attempts    sync.WaitGroup
	closers     sync.WaitGroup
}

// Wait returns once Draining has ended and every trial has been handed back.
func (r *Runner) Wait() {
	<-r.Draining.Done()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.attempts.Wait()
	r.supervisors.close()
	r.closers.Wait()
}

// closeAfter calls release once ctx or Draining ends. Wait waits for that.
func (r *Runner) closeAfter(ctx context.Context, release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closers.Go(func() {
		select {
		case <-ctx.Done():
		case <-r.Draining.Done():
		}
		release()
	})
}

// mostAsking is how many of a sweep's claims may be on their way at once.
const mostAsking = 32

// Offer claims a trial of the sweep for each slot that it gets, until ctx ends. It makes
// more claims at once while they succeed, and waits ever longer while they do not.
func (s *SweepRunner) Offer(ctx context.Context) {
	const leastPause, mostPause = 100 * time.Millisecond, 5 * time.Second
	answers := make(chan bool, mostAsking)
	for asking, width, pause := 0, 1, leastPause; ; asking++ {
		for ; asking >= width || len(answers) > 0; asking-- {
			if <-answers {
				width, pause = min(width+3, mostAsking), leastPause
			} else if width = 1; asking == 1 {
				wait.Sleep(ctx, pause, nil)
				pause = min(2*pause, mostPause)
			}
		}
		reservation, err := s.runner.Slots.Take(ctx, s.active.Sweep, s.definition.Need)
		if err != nil {
			return
		}
		if !s.runner.begin(func() { s.runTrial(reservation, answers) }) {
			reservation.Release()
			return
		}
	}
}

func (r *Runner) begin(attempt func()) bool {
	if r.Draining.Err() != nil {
		return false // at once, also while Wait holds the lock
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Draining.Err() != nil {
		return false
	}
	r.attempts.Go(attempt)
	return true
}

// arrivalLimit is how long an attempt waits for its activity. The workflow has taken the trial, so it then starts without.
const arrivalLimit = 5 * time.Second

// runTrial claims a trial for a slot, tells answers whether it got one, and runs it.
func (s *SweepRunner) runTrial(reservation *slots.Reservation, answers chan<- bool) {
	defer reservation.Release()
	r := s.runner
	var k *supervisor.Supervisor
	if r.persist(s.wanted, func() (err error) { k, err = r.supervisors.take(); return err }) != nil {
		answers <- false
		return
	}
	defer r.supervisors.put(k)
	shared := s.enter()
	claim := protocol.Claim{
		Key: rand.Text(), Sweep: s.active.Sweep, Revision: s.active.Revision, Shared: shared != nil,
		Rivals: reservation.Rivals(), Worker: r.Name, Host: r.Host, PID: r.PID, Device: s.device(reservation), InRun: r.InRun,
	}
	c := &claimed{sweep: s, arrived: make(chan struct{}, 1), ended: make(chan struct{}), probe: make(chan struct{}, 1)}
	r.claims.Store(claim.Key, c)
	defer func() {
		if close(c.ended); shared != nil {
			shared.leave(c.soFar())
		}
		time.AfterFunc(protocol.CallLimit, func() { r.claims.Delete(claim.Key) }) // its activity may be late
	}()
	assignment := s.claim(s.wanted, claim)
	if answers <- assignment.Trial != ""; assignment.Trial == "" {
		return
	}
	a := newAttempt(s, assignment, reservation, k)
	a.run(c, func() {
		if !claim.Shared {
			wait.Sleep(a.suspended, arrivalLimit, c.arrived)
		}
	})
}

func (s *SweepRunner) claim(ctx context.Context, claim protocol.Claim) (assignment protocol.Assignment) {
	r := s.runner
	_ = r.persist(ctx, func() error { // it fails only once no trial is wanted
		if ctx.Err() != nil {
			return nil
		}
		// Cancelling the call could leave a trial claimed by nobody.
		call, cancel := context.WithTimeout(context.Background(), protocol.CallLimit)
		defer cancel()
		answer, err := r.Scheduler.Claim(call, claim)
		if err != nil {
			return fmt.Errorf("asking the coordinator for a trial of %s: %w", s.active.Sweep, err)
		}
		assignment = answer
		return nil
	})
	return assignment
}

// persist repeats what may fail for a while, such as a write to a full disk, until it succeeds or ctx ends.
// It tries at least once.
func (r *Runner) persist(ctx context.Context, try func() error) error {
	for tries := 0; ; tries++ {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err
		}
		if tries%300 == 0 {
			r.Notify(err.Error() + "; trying again")
		}
		if !wait.Sleep(ctx, time.Second, nil) {
			return err
		}
	}
}
