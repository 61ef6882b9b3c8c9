package results

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// SweepParameter tells the trials of several sweeps apart. A sweep's own parameter of that name becomes params.sweep.
const SweepParameter = "sweep"

// join makes one set of several sweeps. The metric and the table's layout are those of the first that has them.
func join(parts []*Set) *Set {
	if len(parts) == 1 {
		return parts[0]
	}
	s := *parts[0]
	s.parts, s.parameters, s.Trials, s.Metrics, s.About.Parameters = parts, nil, nil, nil, []string{SweepParameter}
	s.Name = strings.Join(Each(parts, func(p *Set) string { return p.Name }), ", ")
	var synthetic []string
	for _, p := range parts {
		for _, t := range p.Trials {
			t.Params = maps.Clone(t.Params)
			if own, ok := t.Params[SweepParameter]; ok {
				t.Params["params."+SweepParameter] = own
			}
			t.Params[SweepParameter], t.Configuration = p.Name, p.Name+"\n"+t.Configuration
		}
		s.Trials, s.Metrics = append(s.Trials, p.Trials...), append(s.Metrics, p.Metrics...)
		s.About.Parameters = append(s.About.Parameters, p.About.Parameters...)
		s.About.Labelled = s.About.Labelled || p.About.Labelled
		s.About.Published = cmp.Or(s.About.Published, p.About.Published)
		if s.Metric == "" {
			s.Metric, s.Goal = p.Metric, p.Goal
		}
		if p.Command { // a program's conventions assume the least
			s.Conventions = p.Conventions
		}
		if p.Synthetic {
			s.Synthetic, s.DataLabel, synthetic = true, p.DataLabel, append(synthetic, p.Name)
		}
	}
	if s.Synthetic && len(synthetic) < len(parts) {
		s.DataLabel += " in " + strings.Join(synthetic, ", ")
	}
	s.All, s.Metrics = s.Trials, slices.Compact(slices.Sorted(slices.Values(s.Metrics)))
	s.imply()
	return &s
}

// Parts are the sweeps that s holds, each with all its trials.
func (s *Set) Parts() []*Set {
	if s.parts == nil {
		return []*Set{s}
	}
	return s.parts
}
