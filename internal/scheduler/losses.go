package scheduler

import (
	"fmt"
	"slices"

	"ablate/internal/protocol"
	"ablate/results/store"
)

// An attempt is lost when its worker dies or falls silent. That uses no retry, but the trial may be what brought the worker
// down. So its losses in a row, without getting further, are counted, and at these counts:
const (
	suspectAfter     = 3  // it is a suspect: it goes last, and no two run on one host, so the next loss shows which is at fault
	outOfMemoryLimit = 5  // it fails, if the kernel was killing for lack of memory
	lossLimit        = 10 // it fails
)

// excused is passed as the limit for a loss that does not count towards failing: a user may kill `run` or `serve` any number of times.
const excused = 0

// lose queues an attempt's trial again, unless that makes limit losses that are not excused.
func (c *Scheduler) lose(tx *store.Tx, a store.Attempt, why string, limit int) error {
	a, running, err := tx.RunningAttempt(a.ID, a.Number)
	if !running {
		return err
	}
	earlier, err := tx.Losses(a.Trial)
	if err != nil {
		return err
	}
	why = fmt.Sprintf("%s (%s)", why, a.Worker)
	losses := len(earlier) + 1
	blamed := len(slices.DeleteFunc(earlier, func(l store.Loss) bool { return l.Excused })) + 1
	streak := fmt.Sprintf("lost %d times in a row without getting further", losses)
	waiting, err := c.waitingFor(tx, a.Trial)
	switch {
	case err != nil:
		return err
	case limit != excused && blamed >= limit && len(waiting) > 0:
		cause := streak + ", so it may be the cause, as by taking all the memory; the last time, " + why
		if err := end(tx, a, protocol.End{Outcome: protocol.Incurable, Error: cause}, waiting); err != nil {
			return err
		}
		return settle(tx, waiting)
	case losses >= suspectAfter && len(waiting) > 0:
		c.Notify(fmt.Sprintf("Trial %s was %s, and now goes last; if it is the cause, `ablate cancel %[1]s` gives it up", a.ID, streak))
	}
	return tx.End(a, store.Ending{Outcome: store.AttemptLost, Error: why, Excused: limit == excused, Trial: store.Queued})
}

// suspects are the queued trials that a claim has passed over.
type suspects struct {
	passed int
	least  store.SweepTrial // the one with the fewest losses
	losses int
}

// pass reports whether a trial is a suspect, and then counts it.
func (s *suspects) pass(tx *store.Tx, m store.SweepTrial) (bool, error) {
	if m.Attempts < suspectAfter {
		return false, nil
	}
	lost, err := tx.Losses(m.Key)
	losses := len(lost)
	if losses < suspectAfter {
		return false, err
	}
	if s.passed++; s.passed == 1 || losses < s.losses {
		s.least, s.losses = m, losses
	}
	return true, err
}

// admitted reports whether one of them may start on a host.
func (s *suspects) admitted(tx *store.Tx, host string) (bool, error) {
	if s.passed == 0 {
		return false, nil
	}
	running, err := tx.RunningOn(host)
	for _, a := range running {
		if lost, err := tx.Losses(a.Trial); len(lost) >= suspectAfter || err != nil {
			return false, err
		}
	}
	return err == nil, err
}
