package store

// Loss is an attempt whose worker disappeared.
type Loss struct {
	Excused bool // a user killed the `run` or `serve` that ran it, so the trial is not to blame
}

// Losses gives a trial's current streak of lost attempts. The scheduler uses it to find a trial that keeps killing
// its workers, as by taking all their memory, without blaming one that merely runs on workers that come and go.
//
// So a streak ends with any attempt that ends normally or that gets further than the streak's first, even if it still runs.
// Getting further is reaching a later step, saving a checkpoint, or (for programs that report only at their end)
// running for over twice as long plus a minute.
func (tx *Tx) Losses(trial int64) (losses []Loss, err error) {
	type attempt struct {
		outcome        Outcome
		step           int64
		seconds        float64
		excused, saved bool
	}
	attempts, err := all(tx.query, func(a *attempt) []any { return []any{&a.outcome, &a.step, &a.seconds, &a.excused, &a.saved} },
		`SELECT coalesce(outcome, ''), last_step, 86400 * (julianday(coalesce(ended, ?2)) - julianday(started)), excused, checkpointed
		FROM attempts WHERE trial = ?1 ORDER BY number`, trial, tx.now)
	var first attempt // of the streak
	for _, a := range attempts {
		gotFurther := a.step > first.step || a.saved || a.seconds > 2*first.seconds+60
		endedNormally := a.outcome != AttemptLost && a.outcome != "" // empty while it runs
		if len(losses) == 0 || gotFurther || endedNormally {
			losses, first = nil, a
		}
		if a.outcome == AttemptLost {
			losses = append(losses, Loss{a.excused})
		}
	}
	return losses, err
}
