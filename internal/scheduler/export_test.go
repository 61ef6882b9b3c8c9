package scheduler

import "ablate/results/store"

// Most tests submit and steer through the control package, which imports this one, so they stand outside it.

const (
	LossLimit        = lossLimit
	OutOfMemoryLimit = outOfMemoryLimit
	SuspectAfter     = suspectAfter
	Excused          = excused
	HopelessAfter    = hopelessAfter
	EndlessAfter     = endlessAfter
)

var ActiveSweep = activeSweep

func (c *Scheduler) Lose(tx *store.Tx, a store.Attempt, why string, limit int) error {
	return c.lose(tx, a, why, limit)
}

func (c *Scheduler) Draw(tx *store.Tx, name string) error {
	s, err := c.sweep(tx, name)
	if err != nil {
		return err
	}
	return s.draw(tx)
}
