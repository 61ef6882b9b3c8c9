package results

import (
	"cmp"
	"slices"
	"strings"

	"ablate/results/stats"
)

// DefaultOrder is the sweep file's sort key, else its metric. Ablations, and rows from a paper, keep the file's order.
func (s *Set) DefaultOrder() []string {
	key := s.About.Sort
	if key == "" && len(s.publishedMetrics()) == 0 && s.About.Baseline == "" {
		key = s.Metric
	}
	name, _ := splitKey(key)
	if _, err := s.Field(name); s.IsMetric(name) || err == nil {
		return []string{key}
	}
	return nil
}

// splitKey reads NAME, NAME:asc, NAME:desc or -NAME. The sign is 1 for ascending, 0 if not said.
func splitKey(key string) (name string, sign int) {
	if name, ok := strings.CutSuffix(key, ":asc"); ok {
		return name, 1
	}
	if name, ok := strings.CutSuffix(key, ":desc"); ok {
		return name, -1
	}
	if name, ok := strings.CutPrefix(key, "-"); ok {
		return name, -1
	}
	return key, 0
}

// Sort orders groups by keys. Unless a key says otherwise, a parameter ascends and a metric
// has its best first. By a metric, finished groups come first, then provisional ones, those that break a constraint, and NaN.
func (s *Set) Sort(groups []*Group, keys []string) error {
	for _, key := range slices.Backward(keys) {
		name, sign := splitKey(key)
		if s.IsMetric(name) {
			s.sortByMetric(groups, name, cmp.Or(sign, -int(s.Direction(name)), 1))
			continue
		}
		field, err := s.Field(name)
		if err != nil {
			return err
		}
		slices.SortStableFunc(groups, func(a, b *Group) int {
			return cmp.Or(sign, 1) * Compare(field(a.First()), field(b.First()))
		})
	}
	return nil
}

func (s *Set) sortByMetric(groups []*Group, metric string, sign int) {
	type ranked struct {
		group          *Group
		tier, position int
		value          float64
	}
	ranks := make([]ranked, len(groups))
	for i, g := range groups {
		ranks[i] = ranked{group: g, position: i, value: float64(sign) * g.Sample(metric).Mean}
		if !stats.Finite(ranks[i].value) || g.Void() > 0 {
			ranks[i].tier, ranks[i].value = 3, 0
		} else if g.Provisional {
			ranks[i].tier = 1
		} else if !s.Feasible(g) {
			ranks[i].tier = 2
		}
	}
	slices.SortFunc(ranks, func(a, b ranked) int {
		return cmp.Or(a.tier-b.tier, cmp.Compare(a.value, b.value), a.position-b.position)
	})
	for i, r := range ranks {
		groups[i] = r.group
	}
}

// Best is the best finite mean among the groups that compete. There is none if the metric's
// direction is unknown, or if no group is worse.
func (s *Set) Best(groups []*Group, metric string) (best float64, ok bool) {
	sign := float64(s.Direction(metric))
	var scores []float64
	for _, g := range groups {
		if mean := g.Sample(metric).Mean; s.Competes(g) && stats.Finite(mean) {
			scores = append(scores, sign*mean)
		}
	}
	if len(scores) == 0 || slices.Min(scores) == slices.Max(scores) {
		return 0, false
	}
	return sign * slices.Max(scores), true
}
