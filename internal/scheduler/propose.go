package scheduler

import (
	"context"

	"ablate/results/store"
)

// proposal is the slow part of a search's draw. What it returns hands the result to the searcher.
type proposal func() (adopt func())

// postpones reports whether the next draw is too slow for an update, in which it would hold up all commits.
func (s *sweep) postpones() bool {
	if s.shared {
		s.proposal = s.searcher.Prepare()
	}
	return s.proposal != nil
}

// updateDrawing runs apply on a sweep, and again after each proposal that it has postponed.
// Those are made between the updates, one at a time, and not once ctx has ended.
func (c *Scheduler) updateDrawing(ctx context.Context, name string, apply func(*store.Tx, *sweep) error) error {
	adopt := func() {}
	for turn := false; ; {
		var postponed proposal
		err := c.DB.Update(func(tx *store.Tx) error {
			adopt()
			s, err := c.sweep(tx, name)
			if s == nil || err != nil {
				return err
			}
			s.proposal = nil
			err = apply(tx, s)
			postponed = s.proposal
			return err
		})
		switch {
		case err != nil || postponed == nil || ctx.Err() != nil:
			return err
		case turn:
			adopt = postponed()
		default: // it may be out of date once this claim has its turn
			c.proposing.Lock()
			defer c.proposing.Unlock()
			turn = true
		}
	}
}
