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
