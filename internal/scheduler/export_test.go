package scheduler

import (
	"ablate/results/store"
	"context"
	"errors"
	"maps"
	"slices"
)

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

// StillOpen is the sweeps that are kept in memory once the idle ones have been closed.
func (c *Scheduler) StillOpen(ctx context.Context) ([]string, error) {
	_, err := c.look(ctx)
	err = errors.Join(err, c.closeIdle())
	return slices.Sorted(maps.Keys(c.open)), err
}
