package sweeps

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"ablate/sweeps/literal"
	"ablate/sweeps/search"
)

// draw is how a search came by a configuration.
type draw struct {
	Space  string      `json:"space"` // a digest of the method, its seed and the distributions
	Number int         `json:"number"`
	Values literal.Map `json:"values"` // by dimension
}

// drawer gives a search's configurations one by one, never the same one twice.
// All its state follows from the draws so far, which are stored with their trials.
type drawer struct {
	sweep      *Sweep
	dimensions []dimension
	of         map[*parameter]int // each drawn parameter's dimension
	space      string
	method     search.Method
	adaptive   bool
	fallback   search.Method

	next      int
	seen      map[string]bool // trial ids
	exhausted bool
	refusal   error // why the last impossible point was
	mistake   error // an impossible point that no draw can cure
}

type dimension struct {
	name string
	search.Distribution
}

// rowDimension comes first if there are several rows. No parameter can have this name.
const rowDimension = "=row"

func (s *Sweep) newDrawer() *drawer {
	d := &drawer{sweep: s, of: map[*parameter]int{}, seen: map[string]bool{}}
	if len(s.rows) > 1 {
		numbers := make([]any, len(s.rows))
		for i := range numbers {
			numbers[i] = int64(i)
		}
		d.dimensions = append(d.dimensions, dimension{rowDimension, search.NewChoice(numbers, nil)})
	}
	for i, w := range s.rows {
		for _, p := range w.parameters {
			if _, known := d.of[p]; p.varies() && !known {
				name := p.name
				if p.inRow {
					name += "=row " + strconv.Itoa(i)
				}
				d.of[p], d.dimensions = len(d.dimensions), append(d.dimensions, dimension{name, p.distribution})
			}
		}
	}
	description := fmt.Appendf(nil, "%s %d", s.Method, s.searchSeed)
	space := make([]search.Distribution, len(d.dimensions))
	for i, dim := range d.dimensions {
		space[i] = dim.Distribution
		description = fmt.Appendf(description, " %s %s", dim.name, dim.Distribution)
	}
	d.space = digest(description)
	d.method, d.adaptive = search.New(s.Method, space, s.searchSeed)
	d.fallback, _ = search.New("random", space, s.searchSeed)
	return d
}

// full reports whether run_cap has no room for another configuration.
func (d *drawer) full() bool {
	limit := d.sweep.RunCap
	if limit == 0 {
		limit = MaxTrials
	}
	return len(d.seen)+max(len(d.sweep.seeds), 1) > limit
}

// draw gives the trials of a new configuration, or none when run_cap is reached or no new one is left.
func (d *drawer) draw(history []search.Observation) []Trial {
	if d.exhausted || d.full() {
		return nil
	}
	// If one of n equally likely configurations is left, this many draws miss it once in e^25 times.
	for miss := range 2000 + 25*len(d.seen) {
		method := d.method
		if d.adaptive && miss >= 4 {
			method = d.fallback
		}
		made := draw{Space: d.space, Number: d.next, Values: make(literal.Map, len(d.dimensions))}
		for i, u := range method.Propose(d.next, history)[:len(d.dimensions)] {
			made.Values[i] = literal.Entry{Key: d.dimensions[i].name, Value: d.dimensions[i].At(u)}
		}
		d.next++
		if trials := d.trials(made); len(trials) > 0 && !d.seen[trials[0].ID] {
			d.note(made, trials...)
			return trials
		}
	}
	d.exhausted = true
	return nil
}

// note enters trials as drawn.
func (d *drawer) note(made draw, trials ...Trial) {
	for _, t := range trials {
		d.seen[t.ID] = true
	}
	if made.Space == d.space {
		d.next = max(d.next, made.Number+1)
	}
}

// trials gives none for a draw that is excluded or impossible. Its values are in the order of the dimensions.
func (d *drawer) trials(made draw) []Trial {
	s := d.sweep
	w := s.rows[0]
	if len(s.rows) > 1 {
		w = s.rows[made.Values[0].Value.(int64)]
	}
	p := point{w, make([]any, len(w.parameters))}
	for i, parameter := range w.parameters {
		if !parameter.varies() {
			p.values[i] = parameter.values[0]
			continue
		}
		p.values[i] = made.Values[d.of[parameter]].Value
		if parameter.trainer != nil && parameter.values == nil {
			var err error
			if p.values[i], err = parameter.trainer.Parse(p.values[i]); err != nil {
				d.refusal = parameter.at.errorf("%w", err)
				return nil
			}
		}
	}
	trials, why := s.trials(p)
	if why != nil {
		d.refusal = s.refuse(w, why.Conflict)
		curable := slices.ContainsFunc(why.Names, func(name string) bool {
			i := w.find(name)
			return i >= 0 && w.parameters[i].varies() && (!why.mistake || name != "curriculum")
		})
		if !curable {
			d.mistake = d.refusal
		}
	}
	if len(trials) == 0 || d.seen[trials[0].ID] {
		return trials
	}
	record, _ := json.Marshal(made) // its numbers are finite
	for i := range trials {
		t := &trials[i]
		if t.Draw = record; len(d.dimensions) > 4 && w.label == "" { // the values would make a label too long to read
			label := "draw-" + strconv.Itoa(made.Number+1)
			t.Label, t.Title = label, label+t.Title[min(len(t.Label), len(t.Title)):]
		}
	}
	return trials
}

// locate finds an earlier draw in this search's space: as it is drawn now, and as a point of the unit cube.
// A dimension that it lacks is taken from fixed, the flattened parameters of its trial.
func (d *drawer) locate(earlier draw, fixed func() map[string]any) (_ draw, unit []float64, ok bool) {
	located := draw{earlier.Space, earlier.Number, make(literal.Map, len(d.dimensions))}
	unit = make([]float64, len(d.dimensions))
	for i, dim := range d.dimensions {
		value, ok := earlier.Values.Get(dim.name)
		if !ok {
			value, ok = fixed()[dim.name]
		}
		if !ok {
			return draw{}, nil, false
		}
		if unit[i], ok = dim.Locate(value); !ok {
			return draw{}, nil, false
		}
		if choice, listed := dim.Distribution.(*search.Choice); listed {
			value = choice.At(unit[i]) // in the file's own form
		}
		located.Values[i] = literal.Entry{Key: dim.name, Value: value}
	}
	return located, unit, true
}
