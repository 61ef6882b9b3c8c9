package results

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps"
)

// Direction says which way a metric is better.
type Direction int

// Multiplied by a value, a direction gives a number where more is better.
const (
	Unknown Direction = 0
	Higher  Direction = 1
	Lower   Direction = -1
)

// Arrow points the better way, after a space. It is empty for Unknown.
func (d Direction) Arrow() string { return map[Direction]string{Higher: " ↑", Lower: " ↓"}[d] }

// Direction is what the user said, else the sweep's goal, else what the metric's name usually means.
func (s *Set) Direction(metric string) Direction {
	if d, ok := s.directions[metric]; ok {
		return d
	}
	var goal string
	if i := slices.IndexFunc(s.Parts(), func(p *Set) bool { return p.Metric == metric }); i >= 0 {
		goal = s.Parts()[i].Goal
	} else if i := slices.Index(s.Objectives(), metric); i > 0 {
		goal = s.About.Objectives[i-1].Goal
	} else if i := slices.IndexFunc(s.About.Constraints, func(c sweeps.Constraint) bool { return c.Metric == metric }); i >= 0 {
		goal = map[byte]string{'<': "minimize", '>': "maximize"}[s.About.Constraints[i].Operator[0]]
	} else {
		goal = sweeps.UsualGoal(metric)
	}
	switch goal {
	case "maximize":
		return Higher
	case "minimize":
		return Lower
	}
	return Unknown
}

// IsMetric reports whether a trial has a metric of that name.
func (s *Set) IsMetric(name string) bool {
	_, found := slices.BinarySearch(s.Metrics, name)
	if !found && strings.HasPrefix(name, sweeps.SystemPrefix) {
		_, found = s.usageMetrics()[name]
	}
	return found
}

// CheckMetric gives a usage error for a name that is no metric.
func (s *Set) CheckMetric(name string) error {
	if s.IsMetric(name) {
		return nil
	}
	return usage.Errorf("no trial of %s has reported %q%s", s.Name, name, spelling.Hint(name, s.Metrics))
}

// MatchMetrics expands names in which * stands for any text.
func (s *Set) MatchMetrics(patterns []string) ([]string, error) {
	var names []string
	for _, pattern := range patterns {
		known := s.Metrics
		if strings.HasPrefix(pattern, sweeps.SystemPrefix) {
			known = slices.Concat(known, slices.Sorted(maps.Keys(s.usageMetrics())))
		}
		matcher, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil || !slices.ContainsFunc(known, matcher.MatchString) {
			return nil, s.CheckMetric(pattern)
		}
		for _, name := range known {
			if matcher.MatchString(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// MainMetrics are those shown unless others are asked for.
func (s *Set) MainMetrics() []string {
	var names []string
	add := func(candidates ...string) {
		for _, name := range candidates {
			if s.IsMetric(name) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if add(s.About.Columns...); len(names) > 0 {
		return names
	}
	add(s.Metric)
	add(s.About.OtherMetrics()...)
	if s.Conventions.Metrics != nil {
		add(s.Conventions.Metrics(Each(s.Trials, func(t *Trial) map[string]any { return t.Params }))...)
		if add(s.publishedMetrics()...); len(names) == 0 {
			add(s.Conventions.TrainingLoss)
		}
		return names
	}
	add(s.publishedMetrics()...)
	for _, name := range s.Metrics {
		if s.Direction(name) != Unknown {
			add(name)
		}
	}
	add(s.Metrics...)
	return names
}

func (s *Set) publishedMetrics() []string {
	names := map[string]bool{}
	for _, t := range s.Trials {
		for name := range t.Published {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Lead is the metric that picks the leaders: the sweep's own, else the first of MainMetrics. It is empty before any report.
func (s *Set) Lead() string {
	if s.IsMetric(s.Metric) {
		return s.Metric
	}
	return cmp.Or(s.MainMetrics()...)
}

// CurveMetrics are those whose curves are drawn unless others are asked for.
func (s *Set) CurveMetrics() []string {
	const most = 6
	names := slices.DeleteFunc(s.MainMetrics(), func(name string) bool { // some are only published
		return !slices.ContainsFunc(s.Trials, func(t *Trial) bool { _, ok := t.Metrics[name]; return ok })
	})
	if loss := s.Conventions.TrainingLoss; s.IsMetric(loss) && !slices.Contains(names, loss) {
		names = append(names[:min(len(names), most-1)], loss)
	}
	return names[:min(len(names), most)]
}

// CheckDirection gives a usage error for a metric whose better direction is unknown.
func (s *Set) CheckDirection(metric string) error {
	if s.Direction(metric) == Unknown {
		return usage.Errorf("is a higher or a lower %s better? Say so with --maximize or --minimize", metric)
	}
	return nil
}
