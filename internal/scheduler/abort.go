package scheduler

import (
	"fmt"

	"ablate/internal/protocol"
	"ablate/results/store"
)

// A sweep is judged when exactly so many of its trials have failed and none has finished, so that
// one that the user resumes goes on.
const (
	hopelessAfter = 5  // if none has got anywhere
	endlessAfter  = 20 // whatever they reported, if the search would never end by itself
)

// abortIfHopeless is called when a trial has failed for good.
func (s *sweep) abortIfHopeless(tx *store.Tx, e protocol.End) error {
	reason, err := s.hopeless(tx, e)
	if reason == "" || err != nil {
		return err
	}
	s.State = store.SweepAborted
	return tx.SetState(s.Key, s.State, reason+": "+e.Error)
}

// hopeless says why the sweep's other trials would fail too, if they would.
func (s *sweep) hopeless(tx *store.Tx, e protocol.End) (string, error) {
	if e.Outcome == protocol.Unstartable {
		return "its program cannot be started", nil
	}
	if pending, err := tx.Pending(s.Key); !pending && !s.Drawing || err != nil {
		return "", err
	}
	failed, err := tx.FailedAlone(s.Key, endlessAfter+1)
	promising := true
	switch {
	case err != nil:
	case failed == hopelessAfter && s.file.Workload.Rules().Metrics == nil && s.Metric != "" && e.Outcome == protocol.Incurable: // as when the metric is misspelt
		promising, err = tx.HasMetric(s.Key, s.Metric)
	case failed == hopelessAfter:
		promising, err = tx.HasResults(s.Key)
	case failed == endlessAfter:
		promising = !s.Drawing || s.Cap > 0
	}
	if promising {
		return "", err
	}
	return fmt.Sprintf("its first %d trials all failed, the last with", failed), err
}

// abortIfBlind is called when a trial is done. It spares the rest of a search that is steered by a metric which never comes.
func (s *sweep) abortIfBlind(tx *store.Tx) error {
	if s.searcher == nil || !s.Drawing || s.Cap > 0 && s.size >= s.Cap {
		return nil
	}
	name := s.searcher.Unreported(hopelessAfter)
	if name == "" {
		return nil
	}
	s.State = store.SweepAborted
	return tx.SetState(s.Key, s.State, fmt.Sprintf("none of its first %d trials reported %s, which is among its metrics or constraints. "+
		"Correct the name, or if later trials will report it, run the sweep again as it is.", hopelessAfter, name))
}

// copiesAfter is the number of configurations by which a sweep's seeds are judged. That happens
// once, so a sweep that is run again goes on.
const copiesAfter = 3

// abortIfCopies is called when a trial is done. It spares the rest of a sweep whose seeds do not reach its program.
func (s *sweep) abortIfCopies(tx *store.Tx, trial int64) error {
	if s.file.Setup.PassesSeed() {
		return nil
	}
	if copies, err := tx.FirstAreCopies(s.Key, trial, copiesAfter); !copies {
		return err
	}
	_, queued, err := tx.NextQueued(s.Key, 0)
	if draws := s.Drawing && (s.Cap == 0 || s.size < s.Cap); !queued && !draws || err != nil {
		return err
	}
	s.State = store.SweepAborted
	return tx.SetState(s.Key, s.State, fmt.Sprintf("in each of its first %d configurations all seeds gave the same results. %s "+
		"If it draws none, run the sweep again as it is.", copiesAfter, s.file.Workload.Conventions().SeedAdvice))
}
