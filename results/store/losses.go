package store

// Loss is an attempt whose worker disappeared.
type Loss struct {
	Excused bool // a user killed the `run` or `serve` that it was in
}

// Losses lists a trial's latest run of lost attempts that made no progress. An attempt has made progress, and starts the
// count again, if it reached a later step than the first of the run, saved a checkpoint, or lasted a minute more than twice as
// long. The last rule is for programs that report only at their end. A running attempt that has made progress clears the list.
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
	var first attempt
	for _, a := range attempts {
		progress := a.step > first.step || a.saved || a.seconds > 2*first.seconds+60
		if len(losses) == 0 || progress || a.outcome != AttemptLost && a.outcome != "" {
			losses, first = nil, a
		}
		if a.outcome == AttemptLost {
			losses = append(losses, Loss{a.excused})
		}
	}
	return losses, err
}
