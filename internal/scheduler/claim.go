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

func (c *Scheduler) claim(ctx context.Context, claim protocol.Claim, inCoordinator bool) (assignment protocol.Assignment, err error) {
	workers, slots := c.workers.size()
	demands, err := c.Demands(ctx, slots+1)
	if err != nil {
		return assignment, err
	}
	var queue string
	var held bool // a trial has to wait, so another lane would only be turned away too
	yield := workers > 1 && c.outranked(claim, demands)
	err = c.DB.Update(func(tx *store.Tx) error {
		s, err := c.sweep(tx, claim.Sweep)
		if s == nil || err != nil {
			return err
		}
		trial, ok, err := tx.Claimed(claim.Worker, claim.Key)
		if queue = activeSweep(s.SweepRow).Queue; err == nil && !ok && !yield {
			trial, ok, err = c.begin(tx, s, claim, inCoordinator)
		}
		if held = trial.ID != ""; ok && err == nil {
			assignment, err = assign(tx, s, trial)
		}
		return err
	})
	if c.Warn("starting a trial", err); err != nil {
		return protocol.Assignment{}, err
	}
	if assignment.Trial == "" {
		if !held {
			c.lanes.turnedAway(queue)
		}
		c.Wake()
		return assignment, nil
	}
	c.lanes.used(queue)
	assignment.Claim = claim.Key
	for _, d := range demands {
		assignment.Waiting += d.Ready
	}
	assignment.Waiting = max(0, assignment.Waiting-1)
	return assignment, nil
}

// outranked reports whether the worker should give its slot to a sweep that holds fewer.
// A worker shares its own slots fairly, but cannot see those of others.
func (c *Scheduler) outranked(claim protocol.Claim, demands []store.Demand) bool {
	own := slices.IndexFunc(demands, func(d store.Demand) bool { return d.Name == claim.Sweep })
	return own >= 0 && slices.ContainsFunc(demands, func(d store.Demand) bool {
		return d.Ready > 0 && d.Running < demands[own].Running && c.workers.serves(claim.Worker, activeSweep(d.SweepRow).Queue)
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
	return c.DB.Update(func(tx *store.Tx) error { return tx.KeepFiles(f.Trial, f.Folder, f.Attempt, f.Bytes, f.Archive) })
}
