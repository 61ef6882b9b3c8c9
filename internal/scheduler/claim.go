package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
)

// Claim implements protocol.Scheduler.
func (c *Scheduler) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	return c.claim(ctx, claim, false)
}

// claim waits for the sweep's workflow, unless there is no trial for that to take.
func (c *Scheduler) claim(ctx context.Context, claim protocol.Claim, inCoordinator bool) (assignment protocol.Assignment, err error) {
	// No attempt may begin once the worker has stopped waiting for it.
	ctx, cancel := context.WithTimeout(ctx, protocol.CallLimit*2/3)
	defer cancel()
	workers, slots := c.workers.size()
	demands, err := c.Demands(ctx, slots+1)
	if err != nil {
		return assignment, err
	}
	claim.PID = c.visible(claim.Host, claim.PID)
	// Without mayBegin it only answers a claim that is repeated.
	answer := func(mayBegin bool) {
		err = c.updateDrawing(ctx, claim.Sweep, func(tx *store.Tx, s *sweep) error {
			trial, ok, err := tx.Claimed(claim.Worker, claim.Key)
			if err == nil && !ok && mayBegin && ctx.Err() == nil {
				trial, ok, err = c.begin(tx, s, claim, inCoordinator)
			}
			if ok && err == nil {
				assignment, err = assign(tx, s, trial)
			}
			return err
		})
	}
	switch own := slices.IndexFunc(demands, func(d store.Demand) bool { return d.Name == claim.Sweep }); {
	case own < 0 || demands[own].Ready == 0 || workers > 1 && outranked(claim.Rivals, demands[own], demands):
		answer(false)
	case claim.Shared:
		answer(true)
		c.workflowOf(activeSweep(demands[own].SweepRow).Workflow).wakeSoon()
	case !c.workflowOf(activeSweep(demands[own].SweepRow).Workflow).await(ctx, claim.Key, func() { answer(true) }):
		answer(false)
	}
	if c.Warn("starting a trial", err); err != nil {
		return protocol.Assignment{}, err
	}
	if assignment.Trial == "" {
		c.Wake()
		return assignment, nil
	}
	assignment.Claim = claim.Key
	for _, d := range demands {
		assignment.Waiting += d.Ready
	}
	assignment.Waiting = max(0, assignment.Waiting-1)
	return assignment, nil
}

// outranked reports whether the worker should give its slot to a sweep that holds fewer.
// A worker shares its own slots fairly, but cannot see those of others.
func outranked(rivals []string, own store.Demand, demands []store.Demand) bool {
	return slices.ContainsFunc(demands, func(d store.Demand) bool {
		return d.Ready > 0 && d.Running < own.Running && slices.Contains(rivals, d.Name)
	})
}

// begin starts an attempt at the sweep's next trial, if the worker may have one.
func (c *Scheduler) begin(tx *store.Tx, s *sweep, claim protocol.Claim, inCoordinator bool) (store.Trial, bool, error) {
	if s.State != store.SweepActive || !c.runs(s.SweepRow) || claim.Revision != activeSweep(s.SweepRow).Revision {
		return store.Trial{}, false, nil
	}
	m, ok, err := s.next(tx, claim.Host)
	if !ok || err != nil {
		return m.Trial, false, err
	}
	m.Attempts++
	attempt := store.Attempt{
		Trial: m.Key, Number: m.Attempts, Sweep: s.Name, Claim: claim.Key,
		Worker: claim.Worker, Host: claim.Host, PID: claim.PID, Device: claim.Device,
		InCoordinator: inCoordinator, InRun: claim.InRun, Code: s.Code, Snapshot: s.Snapshot, Commit: s.commit,
	}
	attempt.Version, attempt.Command = s.file.Setup.Version(), s.file.Setup.Line(sweeps.Trial{ID: m.ID, Seed: m.Seed, Params: m.Params})
	if s.file.Workload.Rules().OwnCode {
		m.Folder = cmp.Or(m.Folder, fmt.Sprintf("%s-%.4s", m.ID, strings.ToLower(claim.Key)))
		attempt.Folder = m.Folder
	}
	if err := s.inherit(tx, m); err != nil {
		return m.Trial, false, err
	}
	return m.Trial, true, tx.Begin(attempt)
}

// inherit lets a trial go on from where a shorter one got to.
func (s *sweep) inherit(tx *store.Tx, m store.SweepTrial) error {
	keeps := s.file.Setup.Inherits(m.Params)
	if keeps == nil {
		return nil
	}
	inherited, err := tx.Inherit(m.Key, keeps)
	if !inherited || err != nil || s.searcher == nil {
		return err
	}
	return s.restore(tx, m)
}

func assign(tx *store.Tx, s *sweep, trial store.Trial) (protocol.Assignment, error) {
	assignment := protocol.Assignment{Trial: trial.ID, Attempt: trial.Attempts, Params: trial.Params, Seed: trial.Seed, Folder: trial.Folder, Archive: trial.Archive}
	checkpoints, err := tx.Checkpoints(trial.Key)
	if err == nil && len(checkpoints) == 0 && trial.Attempts > 1 && s.file.Workload.Rules().OwnCode {
		assignment.Step = trial.Step
		assignment.Curves, err = tx.Spans(trial.Key)
	}
	if err != nil || len(checkpoints)+len(assignment.Curves) == 0 {
		return assignment, err
	}
	for _, checkpoint := range checkpoints {
		assignment.Checkpoints = append(assignment.Checkpoints, protocol.Checkpoint{Key: checkpoint.Key, Step: checkpoint.Step, Best: checkpoint.Best, Counters: checkpoint.Counters})
	}
	assignment.Reported, err = tx.Reported(trial.Key, s.Metric)
	return assignment, err
}

// Keep implements protocol.Scheduler.
func (c *Scheduler) Keep(_ context.Context, f protocol.Files) error {
	return c.DB.Update(func(tx *store.Tx) error { return tx.KeepFiles(f.Trial, f.Claim, f.Attempt, f.Bytes, f.Archive) })
}
