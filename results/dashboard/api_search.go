package dashboard

import (
	"net/http"
	"slices"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/table"
)

// searched reports whether s is one search. A grid has effects instead, and several sweeps have no one space.
func searched(s *results.Set) bool { return len(s.Parts()) == 1 && s.Method != "grid" }

type importanceAnswer struct {
	chart
	Parameters []influence `json:"parameters"`
	Notes      []string    `json:"notes"`
}

type influence struct {
	Name   string   `json:"name"`
	Share  float64  `json:"share"`
	Values []string `json:"values"`
	Means  []any    `json:"means"`
}

func (a *api) importance(r *http.Request) (any, error) {
	s, err := a.view(r)
	if err != nil {
		return nil, err
	} else if !searched(s) {
		return nil, usage.Errorf("importance is for one search; a grid, or several sweeps, have effects")
	}
	metrics, err := table.ImportanceMetrics(s, effectOptions(r))
	if err != nil {
		return nil, err
	}
	answers := []importanceAnswer{}
	for _, c := range charts(s, metrics) {
		found, err := s.Importance(c.Metric)
		if err != nil {
			return nil, err
		}
		answer := importanceAnswer{c, []influence{}, found.Notes}
		for _, p := range found.Parameters {
			answer.Parameters = append(answer.Parameters, influence{p.Name, p.Share, results.Each(p.Values, results.Spell), results.Each(p.Means, finite)})
		}
		answers = append(answers, answer)
	}
	return map[string]any{"metrics": answers, "notes": append([]string{table.ImportanceNote}, s.Notes()...)}, nil
}

// markFront marks the rows on the Pareto front: of the sweep's objectives if it has several and
// the table shows them, else of the table's first two metrics that have a direction.
func (answer *tableAnswer) markFront(s *results.Set, groups []*results.Group) {
	shown := results.Each(answer.Charts, func(c chart) string { return c.Metric })
	answer.Objectives = s.Objectives()
	if len(answer.Objectives) < 2 || slices.ContainsFunc(answer.Objectives, func(metric string) bool { return !slices.Contains(shown, metric) }) {
		shown = slices.DeleteFunc(shown, func(metric string) bool { return s.Direction(metric) == results.Unknown })
		answer.Objectives = shown[:min(len(shown), 2)]
	}
	if len(answer.Objectives) < 2 {
		return
	}
	front := s.Front(groups, answer.Objectives)
	for i, g := range groups {
		answer.Rows[i].Front, answer.Rows[i].Infeasible = slices.Contains(front, g), !s.Feasible(g)
	}
}
