package search

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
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
	searched   Space
	method     Method
	adaptive   bool
	fallback   Method

	starts    int // how many items of start have been looked at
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
	d.searched = Space{Distributions: space, Objectives: len(s.Objectives), Constraints: len(s.Constraints), Mask: d.mask, Allows: func(point []float64) bool {
		return d.fresh(d.at(d.next, point, nil)) != nil
	}}
	d.method, d.adaptive = New(s.Method, d.searched, s.SearchSeed)
	d.fallback, _ = New("random", d.searched, s.SearchSeed)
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
	for ; d.starts < len(d.sweep.Start); d.starts++ {
		made, _ := d.started(d.starts, d.sweep.Start[d.starts]) // CheckStart has passed it
		if trials := d.fresh(made); trials != nil {
			d.note(made, trials...)
			return trials
		}
	}
	// If one of n equally likely configurations is left, this many draws miss it once in e^25 times.
	for miss := range 2000 + 25*len(d.seen) {
		method := d.method
		if d.adaptive && miss >= 4 {
			method = d.fallback
		}
		made := d.at(d.next, method.Propose(d.next, history), nil)
		d.next++
		if trials := d.fresh(made); trials != nil {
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

// at is the draw at a point. rng draws the values for which the point has NaN.
func (d *drawer) at(number int, point []float64, rng *rand.Rand) draw {
	made := draw{Space: d.space, Number: number, Values: make(literal.Map, len(d.dimensions))}
	for i, dim := range d.dimensions {
		u := point[i]
		if math.IsNaN(u) {
			u = rng.Float64()
		}
		made.Values[i] = literal.Entry{Key: dim.name, Value: dim.At(u)}
	}
	return made
}

// mask gives a point with NaN for the parameters of other rows, and for those whose `when` does not hold.
func (d *drawer) mask(point []float64) []float64 {
	w := d.sweep.Rows[0]
	if len(d.sweep.Rows) == 1 && !w.Conditional() {
		return point
	}
	masked := slices.Repeat([]float64{math.NaN()}, len(point))
	if len(d.sweep.Rows) > 1 {
		w, masked[0] = d.sweep.Rows[d.dimensions[0].At(point[0]).(int64)], point[0]
	}
	value := func(i int) any {
		p := w.Parameters[i]
		if !p.Varies() {
			return p.Values[0]
		} else if math.IsNaN(point[d.of[p]]) {
			return nil
		}
		return p.Distribution.At(point[d.of[p]])
	}
	for i, p := range w.Parameters {
		if p.Varies() && w.Applies(i, value) {
			masked[d.of[p]] = point[d.of[p]]
		}
	}
	return masked
}

// combination reads a draw whose values are in the order of the dimensions.
func (d *drawer) combination(made draw) sweeps.Combination {
	w := d.sweep.Rows[0]
	if len(d.sweep.Rows) > 1 {
		w = d.sweep.Rows[made.Values[0].Value.(int64)]
	}
	p := sweeps.Combination{Row: w, Values: make([]any, len(w.Parameters))}
	for i, parameter := range w.Parameters {
		if parameter.Varies() {
			p.Values[i] = made.Values[d.of[parameter]].Value
		} else {
			p.Values[i] = parameter.Values[0]
		}
	}
	return p
}

// fresh is trials, but gives none for a configuration that has been drawn before.
func (d *drawer) fresh(made draw) []sweeps.Trial {
	if trials := d.trials(made); len(trials) > 0 && !d.seen[trials[0].ID] {
		return trials
	}
	return nil
}

// trials gives none for a draw that is excluded or impossible.
func (d *drawer) trials(made draw) []sweeps.Trial {
	s, p := d.sweep, d.combination(made)
	w := p.Row
	for i, parameter := range w.Parameters {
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
		trials[i].Draw = record
	}
	return trials
}

// locate finds an earlier draw in this search's space: as it is drawn now, and as a point of the unit cube.
// A dimension that it lacks is taken from fixed, the flattened parameters of its trial.
func (d *drawer) locate(earlier draw, fixed func() map[string]any) (_ draw, unit []float64, ok bool) {
	located := draw{earlier.Space, earlier.Number, make(literal.Map, len(d.dimensions))}
	unit = make([]float64, len(d.dimensions))
	var lacking []int
	for i, dim := range d.dimensions {
		value, ok := earlier.Values.Get(dim.name)
		if !ok {
			value, ok = fixed()[dim.name]
		}
		if ok {
			unit[i], ok = dim.Locate(value)
		}
		if !ok { // which does not matter if the parameter does not apply
			value, unit[i], lacking = dim.At(0.5), 0.5, append(lacking, i)
		}
		if choice, listed := dim.Distribution.(*Choice); listed {
			value = choice.At(unit[i]) // in the file's own form
		}
		located.Values[i] = literal.Entry{Key: dim.name, Value: value}
	}
	unit = d.mask(unit)
	return located, unit, !slices.ContainsFunc(lacking, func(i int) bool { return !math.IsNaN(unit[i]) })
}
