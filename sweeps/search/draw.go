package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"ablate/sweeps"
	"ablate/sweeps/literal"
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
	sweep      *sweeps.Sweep
	dimensions []dimension
	of         map[*sweeps.Parameter]int // each drawn parameter's dimension
	space      string
	method     Method
	adaptive   bool
	fallback   Method

	next      int
	seen      map[string]bool // trial ids
	exhausted bool
	refusal   error // why the latest impossible point cannot run
	mistake   error // an impossible point that no draw can cure
}

type dimension struct {
	name string
	sweeps.Distribution
}

// rowDimension comes first if there are several rows. No parameter can have this name.
const rowDimension = "=row"

func newDrawer(s *sweeps.Sweep) *drawer {
	d := &drawer{sweep: s, of: map[*sweeps.Parameter]int{}, seen: map[string]bool{}}
	if len(s.Rows) > 1 {
		numbers := make([]any, len(s.Rows))
		for i := range numbers {
			numbers[i] = int64(i)
		}
		d.dimensions = append(d.dimensions, dimension{rowDimension, NewChoice(numbers, nil)})
	}
	for i, w := range s.Rows {
		for _, p := range w.Parameters {
			if _, known := d.of[p]; p.Varies() && !known {
				name := p.Name
				if p.InRow {
					name += "=row " + strconv.Itoa(i)
				}
				d.of[p], d.dimensions = len(d.dimensions), append(d.dimensions, dimension{name, p.Distribution})
			}
		}
	}
	description := fmt.Appendf(nil, "%s %d", s.Method, s.SearchSeed)
	space := make([]sweeps.Distribution, len(d.dimensions))
	for i, dim := range d.dimensions {
		space[i] = dim.Distribution
		description = fmt.Appendf(description, " %s %s", dim.name, dim.Distribution)
	}
	d.space = sweeps.Digest(description)
	d.method, d.adaptive = New(s.Method, space, s.SearchSeed)
	d.fallback, _ = New("random", space, s.SearchSeed)
	return d
}

// full reports whether run_cap has no room for another configuration.
func (d *drawer) full() bool {
	return len(d.seen)+max(len(d.sweep.Seeds), 1) > cmp.Or(d.sweep.RunCap, sweeps.MaxTrials)
}

// draw gives the trials of a new configuration, or none when run_cap is reached or no new one is left.
func (d *drawer) draw(history []Observation) []sweeps.Trial {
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
func (d *drawer) note(made draw, trials ...sweeps.Trial) {
	for _, t := range trials {
		d.seen[t.ID] = true
	}
	if made.Space == d.space {
		d.next = max(d.next, made.Number+1)
	}
}

// trials gives none for a draw that is excluded or impossible. Its values are in the order of the dimensions.
func (d *drawer) trials(made draw) []sweeps.Trial {
	s := d.sweep
	w := s.Rows[0]
	if len(s.Rows) > 1 {
		w = s.Rows[made.Values[0].Value.(int64)]
	}
	p := sweeps.Combination{Row: w, Values: make([]any, len(w.Parameters))}
	for i, parameter := range w.Parameters {
		if !parameter.Varies() {
			p.Values[i] = parameter.Values[0]
			continue
		}
		p.Values[i] = made.Values[d.of[parameter]].Value
		if parameter.Type != nil && parameter.Values == nil {
			var err error
			if p.Values[i], err = parameter.Type.Parse(p.Values[i]); err != nil {
				d.refusal = parameter.At.Errorf("%w", err)
				return nil
			}
		}
	}
	trials, why := s.Trials(p)
	if why != nil {
		d.refusal = s.Impossible(w, why)
		curable := slices.ContainsFunc(why.Names, func(name string) bool {
			i := w.Find(name)
			return i >= 0 && w.Parameters[i].Varies() && (!why.Mistake || name != why.Cause)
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
		if t.Draw = record; len(d.dimensions) > 4 && w.Label == "" { // the values would make a label too long to read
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
		if choice, listed := dim.Distribution.(*Choice); listed {
			value = choice.At(unit[i]) // in the file's own form
		}
		located.Values[i] = literal.Entry{Key: dim.name, Value: value}
	}
	return located, unit, true
}
