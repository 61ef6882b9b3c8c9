package scheduler

import (
	"fmt"

	"ablate/results/store"
)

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
