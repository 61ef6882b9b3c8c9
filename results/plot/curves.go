package plot

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"ablate/results"
	"ablate/results/tabular"
)

// mostPoints is as many as a panel can show apart.
const mostPoints = 300

// curves has a panel for each metric, and for each value of o.Panels.
func curves(ctx context.Context, s *results.Set, o Options) (*Figure, error) {
	metrics, err := s.MatchMetrics(o.Metrics)
	if err != nil {
		return nil, err
	}
	lead := s.Lead()
	if len(metrics) > 0 && s.Direction(metrics[0]) != results.Unknown {
		lead = metrics[0]
	}
	if len(metrics) == 0 {
		metrics = s.CurveMetrics()
	}
	if len(metrics) == 0 {
		return nil, Nothing("no trial has reported a value")
	}
	parts, titles, err := o.split(s)
	if err != nil {
		return nil, err
	}
	groups := results.Configurations(s.Trials)
	names := s.Names(groups)
	if o.Panels != "" { // a line keeps its colour from panel to panel
		groups, names = s.Across(s.Trials, []string{o.Panels})
	}
	f, groups, err := leaders(s, groups, names, lead, o)
	if err != nil {
		return nil, err
	}
	panels := make([]*plot.Plot, len(metrics)*len(parts))
	for i, part := range parts {
		own, err := CurvePanels(ctx, s, within(groups, part), metrics, o)
		if err != nil {
			return nil, err
		}
		for j, p := range own {
			if panels[j*len(parts)+i] = p; o.Panels != "" {
				p.Title.Text, p.Y.Label.Text = tabular.Visible(titles[i]), p.Title.Text
			}
		}
	}
	columns, height := 3, vg.Length(135)
	switch {
	case len(panels) == 1:
		columns, height = 1, 250
	case len(parts) == 2 || len(parts) == 1 && (len(panels) == 2 || len(panels) == 4):
		columns, height = 2, 165
	case len(parts)%4 == 0:
		columns = 4
	}
	f.Arrange(panels, columns, height)
	return f, nil
}

// within narrows each group to the trials of one panel.
func within(groups []*results.Group, part *results.Set) []*results.Group {
	in := map[*results.Trial]bool{}
	for _, t := range part.Trials {
		in[t] = true
	}
	return results.Each(groups, func(g *results.Group) *results.Group {
		kept := slices.DeleteFunc(slices.Clone(g.Trials), func(t *results.Trial) bool { return !in[t] })
		return append(results.GroupBy(kept, results.KeyOf(nil)), &results.Group{})[0]
	})
}

// CurvePanels makes a panel for each metric, with a curve for each group. Its y axis fits the steps within o.X.
func CurvePanels(ctx context.Context, s *results.Set, groups []*results.Group, metrics []string, o Options) ([]*plot.Plot, error) {
	steps := [2]int64{math.MinInt64, math.MaxInt64}
	for i, end := range o.X {
		if end != nil && math.Abs(*end) < 1e18 {
			steps[i] = int64(*end)
		}
	}
	var panels []*plot.Plot
	for _, metric := range metrics {
		p := NewPanel(metricTitle(s, metric), results.Heading(s.About.Table.Headings, "step"), "")
		curves := make([]results.Curve, len(groups))
		for i, g := range groups {
			var err error
			if curves[i], err = s.CurveBetween(ctx, g, metric, mostPoints, steps[0], steps[1]); err != nil {
				return nil, err
			}
		}
		AddCurves(p, curves, o.LogY)
		panels = append(panels, p)
	}
	return panels, nil
}
