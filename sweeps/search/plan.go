package search

import (
	"encoding/json"
	"sync"

	"ablate/internal/spelling"
	"ablate/sweeps"
)

// Plan gives the trials to store, and the draws after them that do not depend on any result.
func Plan(s *sweeps.Sweep, stored []sweeps.StoredTrial) (trials, preview []sweeps.Trial, err error) {
	d := newDrawer(s)
	for i, values := range s.Start {
		if made, _ := d.started(i, values); len(d.trials(made)) == 0 {
			s.Notice(s.PlaceOf("start"), "item %d of start is excluded or impossible, and is passed over", i+1)
		}
	}
	trials, configurations, foreign := d.keep(stored)
	if foreign > 0 {
		s.Notice(s.PlaceOf("method"), "the search space has changed; %s from before %s within it, and %s toward run_cap",
			spelling.Counted(foreign, "finished trial"), spelling.Pick(foreign, "lies", "lie"), spelling.Pick(foreign, "counts", "count"))
	}
	lessons := d.observations(s.Lessons)
	ahead := max(Startup-len(lessons), len(s.Start), 1) // the draws that no result of the search's own can change
	for ; !s.DrawsLate() || configurations < ahead || !d.adaptive && (s.RunCap > 0 || len(preview) < Startup); configurations++ {
		drawn := d.draw(lessons)
		if d.mistake != nil {
			return nil, nil, d.mistake
		}
		if len(drawn) == 0 {
			break
		}
		if s.DrawsLate() && len(trials) > 0 {
			preview = append(preview, drawn...)
		} else {
			trials = append(trials, drawn...)
		}
		if len(drawn[0].Params)*s.RunCap > sweeps.MaxPlanSize {
			return nil, nil, s.PlaceOf("run_cap").Errorf("the parameters of %d trials would take more than 1 GiB", s.RunCap)
		}
	}
	switch {
	case len(trials) == 0 && d.refusal != nil:
		return nil, nil, d.refusal
	case len(trials) == 0:
		return nil, nil, s.PlaceOf("exclude").Errorf("exclude leaves no trial")
	case d.refusal != nil:
		s.Notices = append(s.Notices, d.refusal.Error()+"; such draws are passed over")
	}
	if d.exhausted {
		s.Notice(s.PlaceOf("method"), "the search has only %s to draw, and ends after them", spelling.Counted(len(d.seen), "trial"))
	}
	return trials, preview, nil
}

// keep gives the stored configurations that still belong to the search: those that it drew itself,
// and finished ones from an earlier space or method that lie within this space. Each has all of today's seeds.
func (d *drawer) keep(stored []sweeps.StoredTrial) (kept []sweeps.Trial, configurations, foreign int) {
	for _, t := range stored {
		var earlier draw
		if len(t.Draw) > 0 && json.Unmarshal(t.Draw, &earlier) != nil || d.seen[t.ID] {
			continue
		}
		if earlier.Space != d.space && !t.Finished || d.full() {
			continue
		}
		located, _, ok := d.locate(earlier, sync.OnceValue(func() map[string]any { return sweeps.Flatten(t.Params) }))
		if !ok {
			continue
		}
		trials := d.trials(located)
		for _, again := range trials {
			if again.ID == t.ID {
				d.note(located, trials...)
				kept, configurations = append(kept, trials...), configurations+1
				if earlier.Space != d.space {
					foreign += len(trials)
				}
			}
		}
	}
	d.refusal, d.mistake = nil, nil
	return kept, configurations, foreign
}
