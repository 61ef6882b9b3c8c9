package sweeps

import (
	"encoding/json"
	"sync"

	"ablate/sweeps/literal"
	"ablate/sweeps/search"
)

// planSearch gives the trials to store, and the draws after them that do not depend on any result.
func (s *Sweep) planSearch(stored []StoredTrial) (trials, preview []Trial, err error) {
	d := s.newDrawer()
	trials, configurations, foreign := d.keep(stored)
	if foreign > 0 {
		s.notice(s.placeOf("method"), "the search space has changed; %s from before %s within it, and %s toward run_cap",
			counted(foreign, "finished trial"), pick(foreign, "lies", "lie"), pick(foreign, "counts", "count"))
	}
	for ; !s.drawsLate() || configurations < search.Startup || !d.adaptive && (s.RunCap > 0 || len(preview) < search.Startup); configurations++ {
		drawn := d.draw(nil)
		if d.mistake != nil {
			return nil, nil, d.mistake
		}
		if len(drawn) == 0 {
			break
		}
		if s.drawsLate() && len(trials) > 0 {
			preview = append(preview, drawn...)
		} else {
			trials = append(trials, drawn...)
		}
		if len(drawn[0].Params)*s.RunCap > maxPlanSize {
			return nil, nil, s.placeOf("run_cap").errorf("the parameters of %d trials would take more than 1 GiB", s.RunCap)
		}
	}
	switch {
	case len(trials) == 0 && d.refusal != nil:
		return nil, nil, d.refusal
	case len(trials) == 0:
		return nil, nil, s.placeOf("exclude").errorf("exclude leaves no trial")
	case d.refusal != nil:
		s.notices = append(s.notices, d.refusal.Error()+"; such draws are passed over")
	}
	if d.exhausted {
		s.notice(s.placeOf("method"), "the search has only %s to draw, and ends after them", counted(len(d.seen), "trial"))
	}
	return trials, preview, nil
}

// keep gives the stored configurations that still belong to the search: those that it drew itself,
// and finished ones from an earlier space or method that lie within this space. Each has all of today's seeds.
func (d *drawer) keep(stored []StoredTrial) (kept []Trial, configurations, foreign int) {
	for _, t := range stored {
		var earlier draw
		if len(t.Draw) > 0 && json.Unmarshal(t.Draw, &earlier) != nil || d.seen[t.ID] {
			continue
		}
		if earlier.Space != d.space && !t.Finished || d.full() {
			continue
		}
		located, _, ok := d.locate(earlier, sync.OnceValue(func() map[string]any { return Flatten(t.Params) }))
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

// Flatten gives a trial's parameters by dotted name. A mapping is there both whole and by its keys.
func Flatten(params []byte) map[string]any {
	flat := map[string]any{}
	var add func(string, literal.Map)
	add = func(prefix string, m literal.Map) {
		for _, entry := range m {
			flat[prefix+entry.Key] = entry.Value
			if group, ok := entry.Value.(literal.Map); ok {
				add(prefix+entry.Key+".", group)
			}
		}
	}
	var m literal.Map
	if m.UnmarshalJSON(params) == nil {
		add("", m)
	}
	return flat
}
