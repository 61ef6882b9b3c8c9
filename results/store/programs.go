package store

import "ablate/sweeps"

// Spans gives the steps that each of a trial's metrics, media and texts covers.
func (tx *Tx) Spans(trial int64) (map[string]sweeps.Span, error) {
	spans := map[string]sweeps.Span{}
	var name string
	var s sweeps.Span
	return spans, each(tx.query, []any{&name, &s.First, &s.Last}, func() { spans[name] = s },
		`SELECT name, coalesce((SELECT min(step) FROM points WHERE trial = ?1 AND name = l.name), max(step)), max(step)
		FROM (`+lastSteps+`) l WHERE name NOT IN (?2, ?3) GROUP BY name`, trial, sweeps.SettingsText, sweeps.SummaryText)
}

// Drop forgets what a trial has reported under a name after a step. If the attempt thus does earlier work again, it counts as begun there.
func (tx *Tx) Drop(a Attempt, name string, after int64) error {
	tx.do(`UPDATE attempts SET first_step = max(?4, 0) WHERE trial = ?1 AND number = ?2 AND first_step > ?4
		AND first_step <= (SELECT step FROM summaries WHERE trial = ?1 AND name = ?3)`, a.Trial, a.Number, name, after)
	for _, table := range []string{"media", "texts", "points"} {
		if err := tx.dropAfter(table, a.Trial, name, after); err != nil {
			return err
		}
	}
	return nil
}

// SaveUsage records what an attempt used, also if it has been stopped meanwhile, but not if it was given up on.
func (tx *Tx) SaveUsage(trial string, attempt int, claim string, u sweeps.Usage) error {
	return tx.exec(`UPDATE attempts SET cpu_seconds = ?4, peak_memory = ?5, gpu_memory = ?6
		WHERE trial = (SELECT key FROM trials WHERE id = ?1) AND number = ?2 AND claim = ?3 AND outcome IS NOT 'lost'`,
		trial, attempt, claim, u.CPUSeconds, u.Memory, u.GPUMemory)
}

// asksForBest says of a row m of sweep_trials whether its program asked for the best value of the sweep's metric, by the sweep's goal.
const asksForBest = `EXISTS (SELECT 1 FROM texts x, json_each(x.value) asked, sweeps w WHERE x.trial = m.trial AND x.name = '` + sweeps.SummaryText + `'
	AND w.key = m.sweep AND asked.key = w.metric AND asked.value = substr(w.goal, 1, 3))`

// AsksForBest reports whether any trial of a sweep has.
func (tx *Tx) AsksForBest(sweep int64) (bool, error) {
	return single(tx.query, one[bool], `SELECT 1 FROM sweep_trials m WHERE m.sweep = ? AND `+asksForBest+` LIMIT 1`, sweep)
}
