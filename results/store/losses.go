package store

// Losses counts a trial's latest attempts that were lost one after another, from the last one that got further
// than those before it: to a later step, or to a checkpoint. A running attempt that has got further makes it 0.
func (tx *Tx) Losses(trial int64) (losses int, err error) {
	type attempt struct {
		outcome Outcome
		step    int64
		saved   bool
	}
	attempts, err := all(tx.query, func(a *attempt) []any { return []any{&a.outcome, &a.step, &a.saved} },
		`SELECT coalesce(a.outcome, ''), a.last_step,
			EXISTS (SELECT 1 FROM checkpoints c WHERE c.trial = t.key AND c.object LIKE t.id || '/' || a.number || '-%')
		FROM attempts a JOIN trials t ON t.key = a.trial WHERE a.trial = ? ORDER BY a.number`, trial)
	var furthest int64
	for _, a := range attempts {
		if losses == 0 || a.step > furthest || a.saved || a.outcome != AttemptLost && a.outcome != "" {
			losses, furthest = 0, a.step
		}
		if a.outcome == AttemptLost {
			losses++
		}
	}
	return losses, err
}
