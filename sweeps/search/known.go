package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"ablate/sweeps"
	"ablate/sweeps/literal"
)

// find gives the point of a configuration, whose values go by dotted names, in the first row that has it. It is NaN along
// the dimensions that it has no value for. If strict, the values must also equal those that are fixed for the whole sweep.
func (d *drawer) find(values map[string]any, strict bool) (point []float64, err error) {
rows:
	for row, w := range d.sweep.Rows {
		point = slices.Repeat([]float64{math.NaN()}, len(d.dimensions))
		if len(d.sweep.Rows) > 1 {
			point[0], _ = d.dimensions[0].Locate(int64(row))
		}
		found := 0
		for _, p := range w.Parameters {
			value, given := values[p.Name]
			fits := !given || !strict && !p.InRow
			if given {
				found++
			}
			if given && p.Varies() {
				point[d.of[p]], fits = p.Distribution.Locate(value)
			} else if !fits {
				fits = literal.Key(value) == literal.Key(p.Values[0])
			}
			if !fits {
				err = fmt.Errorf("%s %.80s is not among the values at %s", p.Name, literal.AppendJSON(nil, value), p.At)
				continue rows
			}
		}
		if !strict || found == len(values) {
			return point, nil
		}
		err = errors.New("no row has all its parameters")
	}
	return nil, err
}

// CheckStart says why a search cannot start from a configuration, if it cannot.
func CheckStart(s *sweeps.Sweep, values map[string]any) error {
	d := newDrawer(s)
	if _, err := d.find(values, true); err != nil {
		return err
	}
	_, err := d.started(0, values)
	return err
}

// started is the draw of the i-th item of start. The parameters that it leaves out are drawn at random.
func (d *drawer) started(i int, values map[string]any) (draw, error) {
	point, _ := d.find(values, true) // CheckStart has
	for try := 0; ; try++ {
		made := d.at(-1, point, stream(d.sweep.SearchSeed, -2-i-try<<20))
		p := d.combination(made)
		idle := ""
		for j, parameter := range p.Row.Parameters {
			value, given := values[parameter.Name]
			if given && parameter.Varies() && parameter.Values == nil { // as it was written, not as its quantile gives it back
				made.Values[d.of[parameter]].Value = parameter.Distribution.(Number).typed(value)
			}
			if given && !p.Row.Applies(j, func(k int) any { return p.Values[k] }) {
				idle = parameter.Name
			}
		}
		if idle == "" {
			return made, nil
		} else if try == 200 {
			return made, fmt.Errorf("it sets %s, which does not apply with its other values", idle)
		}
	}
}

// observations are the outcomes that lie within the search's space.
func (d *drawer) observations(outcomes []sweeps.Outcome) (observations []Observation) {
	s := d.sweep
	for _, outcome := range outcomes {
		point, err := d.find(sweeps.Flatten(outcome.Params), false)
		if err != nil || !slices.ContainsFunc(point, func(u float64) bool { return !math.IsNaN(u) }) {
			continue
		}
		o := Observation{Point: d.mask(point), Loss: lossOf(s, outcome), Stopped: outcome.Stopped, Earlier: true}
		for i, name := range s.OtherMetrics() {
			loss := math.NaN()
			if value, ok := outcome.Values[name]; ok {
				loss = s.OtherLoss(i, value)
			}
			o.Others = append(o.Others, loss)
		}
		observations = append(observations, o)
	}
	return observations
}

func lossOf(s *sweeps.Sweep, o sweeps.Outcome) float64 {
	if value, finite := o.Values[s.Metric.Name]; finite {
		return s.Metric.Loss(value)
	}
	return math.Inf(1)
}

// mostLessons leaves a model room for the search's own trials.
const mostLessons = 100

// Learn gives a search the outcomes of earlier sweeps, each of which has its metric, and says how many it takes.
// Of many, it takes the best and an even spread of the rest.
func Learn(s *sweeps.Sweep, outcomes []sweeps.Outcome) int {
	d := newDrawer(s)
	outcomes = slices.DeleteFunc(outcomes, func(o sweeps.Outcome) bool { return d.observations([]sweeps.Outcome{o}) == nil })
	slices.SortStableFunc(outcomes, func(a, b sweeps.Outcome) int { return cmp.Compare(lossOf(s, a), lossOf(s, b)) })
	if rest := len(outcomes) - mostLessons/2; len(outcomes) > mostLessons {
		for i := range mostLessons / 2 {
			outcomes[mostLessons/2+i] = outcomes[mostLessons/2+i*rest/(mostLessons/2)]
		}
	}
	s.Lessons = outcomes[:min(len(outcomes), mostLessons)]
	return len(s.Lessons)
}
