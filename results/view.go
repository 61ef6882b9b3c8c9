package results

import (
	"context"
	"maps"
	"slices"
	"strings"

	"ablate/internal/usage"
)

// View chooses trials, and the values that stand for them.
type View struct {
	Where              []string // conditions such as lr>=0.1; all must hold
	At                 string   // "last", "best" or "best:METRIC"; empty for the sweep's metric.summary
	Maximize, Minimize []string // metrics whose direction the sweep does not give

	// EachTrial tests a condition on a metric against each trial's own value. Otherwise
	// the mean over seeds decides for all of them, so that no unlucky seed drops out of it.
	EachTrial bool
}

// Apply narrows the sweep to a view.
func (s *Set) Apply(ctx context.Context, v View) error {
	for direction, names := range map[Direction][]string{Higher: v.Maximize, Lower: v.Minimize} {
		for _, name := range names {
			if slices.Contains(v.Maximize, name) && slices.Contains(v.Minimize, name) {
				return usage.Errorf("%s cannot be both maximised and minimised", name)
			}
			if err := s.CheckMetric(name); err != nil {
				return err
			}
			s.directions[name] = direction
		}
	}
	if err := s.takeValuesAt(ctx, v.At); err != nil {
		return err
	}
	var err error
	s.Where = s.separate(v.Where)
	s.Trials, err = s.Filter(s.Where, v.EachTrial)
	return err
}

// takeValuesAt replaces each trial's last values with those at its best step, if View.At asks for that.
func (s *Set) takeValuesAt(ctx context.Context, at string, only ...string) error {
	if at == "" && s.About.Metric.Summary == "best" && s.IsMetric(s.Metric) {
		if at = "best"; s.BestBy == s.Metric && len(s.directions) == 0 {
			return nil
		}
	}
	for _, t := range s.All {
		if t.last != nil {
			t.Metrics, t.last = t.last, nil
		}
	}
	s.BestBy = ""
	word, metric, named := strings.Cut(at, ":")
	switch {
	case at == "" || at == "last":
		return nil
	case word != "best":
		return usage.Errorf("--at is last, best or best:METRIC, not %q", at)
	case !named && s.Metric == "":
		return usage.Errorf("the sweep has no metric, so name the one that picks the best step: --at best:METRIC")
	case !named:
		metric = s.Metric
	case !s.IsMetric(metric):
		return s.CheckMetric(metric)
	}
	if err := s.CheckDirection(metric); err != nil {
		return err
	}
	judged := s.About.OtherMetrics()
	for _, part := range s.Parts() {
		values, err := s.DB.ValuesAtBest(ctx, part.Key, metric, s.Direction(metric) == Higher, only)
		if err != nil {
			return err
		}
		for _, t := range part.All {
			t.Metrics, t.last = values[t.Key], t.Metrics
			// What is first reported after that step, as in a final test, stays if the sweep is judged by it.
			whole := map[string]float64{}
			for name, value := range t.last {
				if s.About.Metric.Summary == "best" || slices.Contains(judged, name) {
					whole[name] = value
				}
			}
			maps.Copy(whole, t.Metrics)
			t.Metrics = whole
			t.addUsage()
		}
	}
	s.BestBy = metric
	return nil
}

// At is a copy of the set with its values at another step, given as View.At. It may have only the metrics that are named.
func (s *Set) At(ctx context.Context, at string, only ...string) (*Set, error) {
	other, copies := *s, map[*Trial]*Trial{}
	other.All = Each(s.All, func(t *Trial) *Trial { copied := *t; copies[t] = &copied; return &copied })
	err := other.takeValuesAt(ctx, at, only...)
	other.Trials = Each(s.Trials, func(t *Trial) *Trial { return copies[t] })
	return &other, err
}

// Notes say what the values are and where they come from.
func (s *Set) Notes() []string {
	notes := []string{"Values are the last that each trial reported."}
	if s.BestBy != "" {
		notes[0] = "Values are from the step of each trial's best " + s.BestBy + "."
	}
	if len(s.Where) > 0 && len(s.Trials) == 0 {
		notes = append(notes, s.explainEmpty())
	} else if len(s.Where) > 0 {
		notes = append(notes, "Only trials with "+strings.Join(s.Where, " and ")+".")
	}
	if s.Synthetic {
		notes = append(notes, "Trained and scored on the built-in "+s.DataLabel+": scores on real files will differ.")
	}
	return notes
}
