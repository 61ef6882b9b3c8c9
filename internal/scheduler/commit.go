package scheduler

import (
	"cmp"
	"context"
	"slices"

	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
)

// Commit implements protocol.Scheduler. It fences: a batch counts only if its attempt is still the trial's running one,
// under the same claim. A batch that changes nothing costs no write.
func (c *Scheduler) Commit(_ context.Context, batch protocol.Batch) (verdict protocol.Verdict, err error) {
	c.leases.renew(attemptID{batch.Trial, batch.Attempt})
	err = c.DB.Update(func(tx *store.Tx) (err error) {
		verdict, err = c.commit(tx, batch)
		return err
	})
	c.Warn("recording results", err)
	if batch.End != nil && batch.End.Outcome != protocol.Done {
		c.Wake()
	}
	return verdict, err
}

func (c *Scheduler) commit(tx *store.Tx, batch protocol.Batch) (protocol.Verdict, error) {
	if batch.End != nil && batch.End.Usage.Memory > 0 {
		if err := tx.SaveUsage(batch.Trial, batch.Attempt, batch.Claim, batch.End.Usage); err != nil {
			return "", err
		}
	}
	attempt, running, err := tx.RunningAttempt(batch.Trial, batch.Attempt)
	if err != nil {
		return "", err
	}
	if !running || attempt.Claim != batch.Claim {
		return protocol.Stop, discard(tx, batch)
	}
	waiting, err := c.waitingFor(tx, attempt.Trial)
	if err != nil {
		return "", err
	}
	if len(waiting) == 0 { // cancelled, or dropped from its sweep
		if err := discard(tx, batch); err != nil {
			return "", err
		}
		return protocol.Stop, tx.End(attempt, store.Ending{Outcome: store.AttemptStopped, Trial: store.Queued})
	}
	if batch.Seq <= attempt.Commits { // a repeat
		return verdictOf(waiting), nil
	}
	curves, err := record(tx, attempt, batch)
	if err != nil {
		return "", err
	}
	var remaining []waitingSweep
	for _, p := range waiting {
		if slices.ContainsFunc(batch.Texts, func(t protocol.Text) bool { return t.Name == sweeps.SummaryText }) {
			if err := p.takeSummary(tx); err != nil {
				return "", err
			}
		}
		// A trial that has already run to its end has nothing left to save.
		if p.judge(attempt.ID, curves) && (batch.End == nil || batch.End.Outcome == protocol.HandedBack) {
			if err := p.stop(tx, attempt.Trial, attempt.ID); err != nil {
				return "", err
			}
		} else {
			remaining = append(remaining, p)
		}
	}
	switch {
	case len(remaining) == 0:
		err = cmp.Or(tx.End(attempt, store.Ending{Outcome: store.AttemptStopped, Trial: store.Queued}), tx.SaveDigest(attempt.Trial))
	case batch.End != nil && batch.End.Outcome == protocol.Lost:
		err = c.lose(tx, attempt, batch.End.Error, lossLimit)
	case batch.End != nil:
		err = end(tx, attempt, *batch.End, remaining)
	case len(remaining) == len(waiting):
		return verdictOf(waiting), nil
	}
	if err == nil {
		err = settle(tx, waiting)
	}
	return verdictOf(remaining), err
}

func settle(tx *store.Tx, waiting []waitingSweep) error {
	for _, p := range waiting {
		if err := p.settle(tx); err != nil {
			return err
		}
	}
	return nil
}

// waitingSweep is a sweep that is waiting for a running trial. Several may share one.
type waitingSweep struct {
	*sweep
	paused bool
}

func (c *Scheduler) waitingFor(tx *store.Tx, trial int64) (waiting []waitingSweep, err error) {
	states, err := tx.StatesInSweeps(trial)
	if err != nil {
		return nil, err
	}
	for _, state := range states {
		if state.State != store.Running {
			continue
		}
		s, err := c.sweep(tx, state.Sweep)
		if err != nil {
			return nil, err
		}
		goesOn := s.State == store.SweepActive && (c.runs(s.SweepRow) || len(states) == 1)
		waiting = append(waiting, waitingSweep{s, state.Paused || !goesOn})
	}
	return waiting, nil
}

// verdictOf lets a trial go on for as long as any sweep wants it to.
func verdictOf(waiting []waitingSweep) protocol.Verdict {
	verdict := protocol.Stop
	for _, p := range waiting {
		if verdict = protocol.Suspend; !p.paused {
			return protocol.Continue
		}
	}
	return verdict
}

// judge tells the sweep's searcher of a trial's new points, and says whether it should stop early.
func (s *sweep) judge(id string, curves map[string][]sweeps.Point) (stop bool) {
	if s.searcher == nil {
		return false
	}
	s.searcher.ReportOthers(id, curves)
	return s.searcher.Report(id, curves[s.Metric])
}

// end closes an attempt as its worker says, and decides whether the trial gets another.
func end(tx *store.Tx, attempt store.Attempt, e protocol.End, waiting []waitingSweep) error {
	ending := store.Ending{Outcome: store.AttemptFailed, Error: e.Error, Awake: e.Awake, Trial: store.Failed}
	switch e.Outcome {
	case protocol.Done:
		ending.Outcome, ending.Trial = store.AttemptDone, store.Done
	case protocol.HandedBack, protocol.Stopped:
		ending.Outcome, ending.Trial = store.AttemptHandedBack, store.Queued
	case protocol.Failed:
		for _, p := range waiting {
			if attempt.Failures < p.file.Retries {
				ending.Trial = store.Queued
			}
		}
	}
	if err := tx.End(attempt, ending); err != nil || ending.Trial == store.Queued {
		return err
	}
	if ending.Trial == store.Done {
		if err := tx.SaveDigest(attempt.Trial); err != nil {
			return err
		}
	}
	for _, p := range waiting {
		if p.searcher != nil {
			p.searcher.End(attempt.ID, string(ending.Trial))
		}
		var err error
		switch {
		case p.State != store.SweepActive:
		case ending.Trial == store.Failed:
			err = p.abortIfHopeless(tx, e)
		default:
			err = cmp.Or(p.abortIfBlind(tx), p.abortIfCopies(tx, attempt.Trial))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
