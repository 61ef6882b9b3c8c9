package store

// Losses gives the causes of a trial's latest attempts that were lost one after another, from the last one that got
// further than those before it: to a later step, to a checkpoint or, since a program may report only at its end, to
// a minute more than twice their time. There are none while a running attempt has got further.
func (tx *Tx) Losses(trial int64) (causes []string, err error) {
	type attempt struct {
		outcome Outcome
		cause   string
		step    int64
		seconds float64
		saved   bool
	}
	attempts, err := all(tx.query, func(a *attempt) []any { return []any{&a.outcome, &a.cause, &a.step, &a.seconds, &a.saved} },
		`SELECT coalesce(a.outcome, ''), a.error, a.last_step, 86400 * (julianday(coalesce(a.ended, ?2)) - julianday(a.started)),
			EXISTS (SELECT 1 FROM checkpoints c WHERE c.trial = t.key AND c.object LIKE t.id || '/' || a.number || '-%')
		FROM attempts a JOIN trials t ON t.key = a.trial WHERE a.trial = ?1 ORDER BY a.number`, trial, tx.now)
	var first attempt
	for _, a := range attempts {
		further := a.step > first.step || a.saved || a.seconds > 2*first.seconds+60
		if len(causes) == 0 || further || a.outcome != AttemptLost && a.outcome != "" {
			causes, first = nil, a
		}
		if a.outcome == AttemptLost {
			causes = append(causes, a.cause)
		}
	}
	return causes, err
}
