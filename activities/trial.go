// Package activities runs one trial on one slot: a workload's program, as a
// child process that reports by printing lines.
package activities

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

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
	Local      bool // the scheduler is in this process, so calls are cheap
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

	supervisors supervisors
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

// RunTrial is the activity. It waits for a slot, claims a trial of the sweep, and returns when the attempt
// ends. If Temporal loses sight of the activity, the attempt goes on without it.
func (s *SweepRunner) RunTrial(ctx context.Context, _ protocol.ActivityInput) (protocol.ActivityResult, error) {
	result := make(chan protocol.ActivityResult, 1)
	wanted, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.wanted, cancel)()
	if !s.runner.begin(func() { result <- s.runTrials(wanted) }) {
		return protocol.ActivityResult{}, nil
	}
	for beats := time.Tick(protocol.Silence); ; {
		select {
		case r := <-result:
			return r, nil
		case <-ctx.Done():
			return protocol.ActivityResult{}, context.Cause(ctx)
		case <-beats:
			activity.RecordHeartbeat(ctx)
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

// An activity costs Temporal several times what a trivial trial costs in all. So an activity goes on
// to another trial, as long as it is younger than shareFor.
const shareFor = 250 * time.Millisecond

func (s *SweepRunner) runTrials(ctx context.Context) protocol.ActivityResult {
	for began := time.Now(); ; {
		if result := s.runTrial(ctx); result.Trial == "" || time.Since(began) > shareFor {
			return result
		}
	}
}

// runTrial gives up when ctx ends, unless it has claimed a trial by then.
func (s *SweepRunner) runTrial(ctx context.Context) protocol.ActivityResult {
	reservation, err := s.runner.Slots.Take(ctx, s.active.Sweep, s.definition.Need)
	if err != nil {
		return protocol.ActivityResult{}
	}
	defer reservation.Release()
	var k *supervisor.Supervisor
	if s.runner.persist(ctx, func() (err error) { k, err = s.runner.supervisors.take(); return err }) != nil {
		return protocol.ActivityResult{}
	}
	defer s.runner.supervisors.put(k)
	assignment := s.claim(ctx, reservation)
	if assignment.Trial != "" {
		newAttempt(s, assignment, reservation, k).run()
	}
	return protocol.ActivityResult{Trial: assignment.Trial}
}

func (s *SweepRunner) claim(ctx context.Context, reservation *slots.Reservation) (assignment protocol.Assignment) {
	r := s.runner
	claim := protocol.Claim{
		Key: rand.Text(), Sweep: s.active.Sweep, Revision: s.active.Revision,
		Worker: r.Name, Host: r.Host, PID: r.PID, Device: s.device(reservation), InRun: r.InRun,
	}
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
