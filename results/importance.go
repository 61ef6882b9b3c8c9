package results

import (
	"fmt"
	"slices"

	"ablate/internal/spelling"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/search"
)

// Importance is how much each of a search's parameters matters to a metric.
type Importance struct {
	Parameters []search.Influence // the most important first; if there are none, the first note says why
	Trials     int                // the configurations that it rests on
	Explained  float64            // the share of the metric's variance that the model predicts for a trial that it has not seen
	Notes      []string
}

// leastExplained is what a model must predict before it is believed. Fitted to noise alone, one seldom gets this far.
const leastExplained = 0.4

// Importance fits a model to a search's trials, and reads it off that.
func (s *Set) Importance(metric string) (Importance, error) {
	if len(Configurations(s.Trials)) < len(Configurations(s.All)) {
		return Importance{Notes: []string{"Importance is over the whole space searched, and a part of the trials cannot tell it: leave out the conditions."}}, nil
	}
	sweep, err := file.Open(s.Workloads, "", s.definition)
	if err != nil {
		return Importance{}, err
	}
	outcomes := s.Outcomes(metric)
	sweep.Metric = sweeps.Metric{Name: metric, Goal: map[Direction]string{Higher: "maximize"}[s.Direction(metric)]}
	e := search.Explain(sweep, outcomes)
	found := Importance{Trials: e.Trials, Explained: e.Explained}
	trials := spelling.Counted(e.Trials, "configuration")
	switch {
	case e.Trials < e.Needed:
		found.Notes = []string{fmt.Sprintf("Too few trials to tell which parameters matter to %s: it takes %d configurations, and there %s %d.",
			metric, e.Needed, spelling.Pick(e.Trials, "is", "are"), e.Trials)}
	case len(e.Influences) == 0:
		found.Notes = []string{fmt.Sprintf("No parameter matters to %s: it is the same in all %s.", metric, trials)}
	case e.Explained < leastExplained:
		found.Notes = []string{fmt.Sprintf("Too few trials to tell which parameters matter to %s, if any do: a model of the %s predicts only %.0f%% of its variance.",
			metric, trials, 100*max(e.Explained, 0))}
	default:
		found.Parameters = e.Influences
		found.Notes = []string{fmt.Sprintf("From a model of %s, which predicts %.0f%% of the variance of %s.", trials, 100*e.Explained, metric)}
		if e.Capped > 0 {
			found.Notes = append(found.Notes, fmt.Sprintf("%s with a %s that is not finite, or far worse than the rest, %s as %.5g.",
				spelling.Counted(e.Capped, "configuration"), metric, spelling.Pick(e.Capped, "counts", "count"), e.Cap))
		}
		if slices.ContainsFunc(s.Trials, func(t *Trial) bool { return t.State == store.Failed }) {
			found.Notes = append(found.Notes, "Trials that failed are left out.")
		}
		if slices.ContainsFunc(outcomes, func(o sweeps.Outcome) bool { return o.Stopped }) {
			found.Notes = append(found.Notes, "Trials that were stopped early count with their value then, or with the median if that is worse.")
		}
	}
	return found, nil
}
