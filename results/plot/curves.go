package plot

import (
	"context"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"ablate/results"
)

// mostPoints is as many as a panel can show apart.
const mostPoints = 300

// curves has a panel for each metric.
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
	f, groups, err := Leaders(s, results.Configurations(s.Trials), lead, o)
	if err != nil {
		return nil, err
	}
	panels, err := CurvePanels(ctx, s, groups, metrics, o.LogY)
	if err != nil {
		return nil, err
	}
	columns, height := 3, vg.Length(135)
	switch len(panels) {
	case 1:
		columns, height = 1, 250
	case 2, 4:
		columns, height = 2, 165
	}
	f.Arrange(panels, columns, height)
	return f, nil
}

// CurvePanels makes a panel for each metric, with a curve for each group.
func CurvePanels(ctx context.Context, s *results.Set, groups []*results.Group, metrics []string, logY bool) ([]*plot.Plot, error) {
	var panels []*plot.Plot
	for _, metric := range metrics {
		p := NewPanel(metric+s.Direction(metric).Arrow(), "step", "")
		curves := make([]results.Curve, len(groups))
		for i, g := range groups {
			var err error
			if curves[i], err = s.Curve(ctx, g, metric, mostPoints); err != nil {
				return nil, err
			}
		}
		AddCurves(p, curves, logY)
		panels = append(panels, p)
	}
	return panels, nil
}
