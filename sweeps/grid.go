package sweeps

import (
	"slices"

	"ablate/trainer/params"
)

// maxPlanSize bounds the parameters of all trials together, in bytes.
const maxPlanSize = 1 << 30

// checkSize refuses a grid that is too large, by arithmetic alone.
func (s *Sweep) checkSize() (count int, err error) {
	total := 0.0
	for _, w := range s.rows {
		trials := float64(max(len(w.seeds), 1))
		for _, p := range w.parameters {
			trials *= float64(len(p.values))
		}
		total += trials
	}
	if total > MaxTrials {
		return 0, s.placeOf("parameters", "rows", "seeds").errorf(
			"the sweep has %.0f trials, and 1,000,000 is the most allowed; draw from it with `method: random` and a run_cap", total)
	}
	return int(total), nil
}

// placeOf is that of the first of keys that the file has.
func (s *Sweep) placeOf(keys ...string) place {
	for _, key := range keys {
		if at, ok := s.places[key]; ok {
			return at
		}
	}
	return place{origin: s.source.name()}
}

// grid crosses each row with the axes, the last axis and then the seeds varying fastest.
func (s *Sweep) grid() ([]Trial, error) {
	count, err := s.checkSize()
	if err != nil {
		return nil, err
	}
	all := make([]Trial, 0, count)
	first := make(map[string]*row, count)
	left := leftOut{sweep: s}
	size := 0
rows:
	for _, w := range s.rows {
		var refused *impossible
		var twin *row
		possible, before := false, len(all)
		for p := range w.points {
			trials, why := s.trials(p)
			if why != nil {
				if refused = why; why.mistake {
					return nil, s.refuse(w, why.Conflict)
				}
				left.add(w, why.Conflict)
				continue
			}
			possible = possible || len(trials) > 0
			trials = slices.DeleteFunc(trials, func(t Trial) bool { twin = first[t.ID]; return twin != nil })
			if s.RunCap > 0 && len(all)+len(trials) > s.RunCap {
				s.notice(s.places["run_cap"], "run_cap leaves out the grid's trials after the first %d", len(all))
				s.exclusions.rules = nil // not all have had their turn
				break rows
			}
			for _, t := range trials {
				first[t.ID], all, size = w, append(all, t), size+len(t.Params)
				if len(all) == 1 && size*count > maxPlanSize || size > maxPlanSize {
					return nil, s.placeOf("parameters", "rows").errorf("the parameters of the sweep's %d trials would take more than 1 GiB", count)
				}
			}
		}
		if !possible && refused != nil {
			return nil, s.refuse(w, refused.Conflict)
		}
		if len(all) == before && twin != nil {
			s.notice(w.at, "left out this row%s, which repeats the row at %s", bracketed(w.label), twin.at)
		}
	}
	if len(all) == 0 {
		return nil, s.placeOf("exclude").errorf("exclude leaves no trial")
	}
	left.report()
	for _, rule := range s.exclusions.rules {
		if !rule.used {
			s.notice(rule.at, "this item of exclude matches no trial")
		}
	}
	return all, nil
}

func bracketed(label string) string {
	if label == "" {
		return ""
	}
	return " (" + label + ")"
}

// points yields every combination of the row's axes. It reuses the slice of values.
func (w *row) points(yield func(point) bool) {
	p := point{w, make([]any, len(w.parameters))}
	index := make([]int, len(w.parameters))
	for {
		for i, parameter := range w.parameters {
			p.values[i] = parameter.values[index[i]]
		}
		if !yield(p) {
			return
		}
		i := len(index) - 1
		for ; i >= 0 && index[i] == len(w.parameters[i].values)-1; i-- {
			index[i] = 0
		}
		if i < 0 {
			return
		}
		index[i]++
	}
}

// blame is where a conflict was written: in a --set if one takes part, else in the file.
func (s *Sweep) blame(w *row, conflict *params.Conflict) place {
	var places []place
	for _, name := range conflict.Names {
		if i := w.find(name); i >= 0 {
			places = append(places, w.parameters[i].at)
		}
	}
	if i := slices.IndexFunc(places, func(at place) bool { return at.line == 0 }); i >= 0 {
		return places[i]
	}
	if i := w.find("curriculum"); len(places) == 0 && i >= 0 {
		return w.parameters[i].at
	}
	return append(places, s.placeOf("parameters"))[0]
}

func (s *Sweep) refuse(w *row, conflict *params.Conflict) error {
	at := s.blame(w, conflict)
	if w.at.line > 0 && at != w.at {
		return at.errorf("%w, in the row%s at %s", conflict, bracketed(w.label), w.at)
	}
	return at.errorf("%w", conflict)
}

// leftOut counts the impossible combinations where axes cross, for one notice a reason.
type leftOut struct {
	sweep   *Sweep
	reasons []string
	places  []place
	counts  []int
}

func (l *leftOut) add(w *row, conflict *params.Conflict) {
	i := slices.Index(l.reasons, conflict.Reason)
	if i < 0 {
		i = len(l.reasons)
		l.reasons, l.places, l.counts = append(l.reasons, conflict.Reason), append(l.places, l.sweep.blame(w, conflict)), append(l.counts, 0)
	}
	l.counts[i]++
}

func (l *leftOut) report() {
	for i, reason := range l.reasons {
		l.sweep.notice(l.places[i], "left out %s: %s", counted(l.counts[i], "combination"), reason)
	}
}
