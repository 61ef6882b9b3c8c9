package results

import (
	"cmp"
	"slices"
	"strings"

	"ablate/results/stats"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/search"
)

// Objectives are the metrics that the sweep optimises.
func (s *Set) Objectives() []string {
	if s.Metric == "" {
		return nil
	}
	return append([]string{s.Metric}, Each(s.About.Objectives, func(m sweeps.Metric) string { return m.Name })...)
}

// Constraints are the sweep's, as a sentence gives them.
func (s *Set) Constraints() string {
	return strings.Join(Each(s.About.Constraints, sweeps.Constraint.String), " and ")
}

// Feasible reports whether a group's means meet the sweep's constraints.
func (s *Set) Feasible(g *Group) bool {
	return !slices.ContainsFunc(s.About.Constraints, func(c sweeps.Constraint) bool { return c.Excess(g.Sample(c.Metric).Mean) > 0 })
}

// Competes reports whether a group may be the best, or on a front.
func (s *Set) Competes(g *Group) bool { return !g.Provisional && g.Void() == 0 && s.Feasible(g) }

// Front gives the competing groups that no other beats in all of some metrics, from the best in the first metric on.
func (s *Set) Front(groups []*Group, metrics []string) (front []*Group) {
	losses := map[*Group][]float64{}
	groups = slices.DeleteFunc(slices.Clone(groups), func(g *Group) bool {
		losses[g] = Each(metrics, func(metric string) float64 {
			return -float64(cmp.Or(s.Direction(metric), Lower)) * g.Sample(metric).Mean
		})
		return !s.Competes(g) || slices.ContainsFunc(losses[g], func(loss float64) bool { return !stats.Finite(loss) })
	})
	slices.SortStableFunc(groups, func(a, b *Group) int { return slices.Compare(losses[a], losses[b]) })
	for _, g := range groups {
		if !slices.ContainsFunc(front, func(other *Group) bool { return search.Dominates(losses[other], losses[g]) }) {
			front = append(front, g)
		}
	}
	return front
}

// Outcomes gives the configurations that have finished or were stopped early with a value of the first metric,
// or none if no such value is finite.
func (s *Set) Outcomes(metrics ...string) (outcomes []sweeps.Outcome) {
	anyFinite := false
	for _, g := range Configurations(s.Trials) {
		o := sweeps.Outcome{Params: g.First().RawParams, Values: map[string]float64{}, Stopped: g.Provisional}
		for _, metric := range metrics {
			if mean := g.Sample(metric).Mean; stats.Finite(mean) {
				o.Values[metric] = mean
			}
		}
		if g.Sample(metrics[0]).N > 0 && (!o.Stopped || g.Counted[0].State == store.Stopped) {
			_, finite := o.Values[metrics[0]]
			outcomes, anyFinite = append(outcomes, o), anyFinite || finite
		}
	}
	if !anyFinite {
		return nil
	}
	return outcomes
}
