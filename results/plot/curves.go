package plot

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"ablate/results"
	"ablate/results/store"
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
		return nil, nothing("no trial has reported a value")
	}
	f, groups, err := leaders(s, results.Configurations(s.Trials), lead, o)
	if err != nil {
		return nil, err
	}
	panels, err := curvePanels(ctx, s, groups, metrics, o.LogY)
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
	f.arrange(panels, columns, height)
	return f, nil
}

func curvePanels(ctx context.Context, s *results.Set, groups []*results.Group, metrics []string, logY bool) ([]*plot.Plot, error) {
	var panels []*plot.Plot
	for _, metric := range metrics {
		p := newPanel(metric+s.Direction(metric).Arrow(), "step", "")
		curves := make([]results.Curve, len(groups))
		for i, g := range groups {
			var err error
			if curves[i], err = s.Curve(ctx, g, metric, mostPoints); err != nil {
				return nil, err
			}
		}
		addCurves(p, curves, logY)
		panels = append(panels, p)
	}
	return panels, nil
}

// curricula has the wet limit above the dry and reverberant scores, on one axis of steps.
func curricula(ctx context.Context, s *results.Set, o Options) (*Figure, error) {
	const limit = "train/wet_limit"
	if !slices.ContainsFunc(s.Trials, (*results.Trial).Reverberant) || !s.IsMetric(limit) || !s.IsMetric("reverb/ssim") {
		return nil, nothing("no trial with a curriculum has been validated")
	}
	scores, err := s.MatchMetrics(o.Metrics)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{limit: "wet limit", "val/ssim": "SSIM, dry", "reverb/ssim": "SSIM, reverberant"}
	if len(scores) == 0 {
		scores = []string{"val/ssim", "reverb/ssim"}
	}
	f, groups, err := leaders(s, results.Configurations(s.Trials), scores[len(scores)-1], o)
	if err != nil {
		return nil, err
	}
	metrics := append([]string{limit}, scores...)
	panels, err := curvePanels(ctx, s, groups, metrics, false)
	if err != nil {
		return nil, err
	}
	first, last := panels[0].X.Min, panels[0].X.Max
	for _, p := range panels {
		first, last = min(first, p.X.Min), max(last, p.X.Max)
	}
	for i, p := range panels {
		p.X.Min, p.X.Max = first, last
		p.Title.Text, p.Y.Label.Text = "", cmp.Or(labels[metrics[i]], p.Title.Text)
		if i < len(panels)-1 {
			p.X.Label.Text = ""
		}
	}
	f.arrange(panels, 1, 120)
	return f, nil
}

// robustness has SSIM above PSNR, for each way of losing frames.
func robustness(ctx context.Context, s *results.Set, o Options) (*Figure, error) {
	scores, err := s.DB.Robustness(ctx, s.Key)
	if err != nil {
		return nil, err
	}
	scored := slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return scores[t.Key] == nil })
	if len(scored) == 0 {
		return nil, nothing("run `ablate robustness " + s.Name + "` first")
	}
	f, groups, err := leaders(s, results.Configurations(scored), "val/ssim", o)
	if err != nil {
		return nil, err
	}
	var panels []*plot.Plot
	for _, metric := range []struct {
		label string
		of    func(store.Robustness) float64
	}{
		{"SSIM", func(r store.Robustness) float64 { return r.SSIM }},
		{"PSNR (dB)", func(r store.Robustness) float64 { return r.PSNR }},
	} {
		for _, mode := range [][2]string{{"block", "in one block"}, {"random", "at random"}} {
			p := newPanel(mode[1], "frames zeroed (%)", metric.label)
			curves := make([]results.Curve, len(groups))
			for i, g := range groups {
				byShare := map[float64][]float64{}
				for _, t := range g.Counted {
					for _, r := range scores[t.Key] {
						if r.Mode == mode[0] {
							byShare[r.Share] = append(byShare[r.Share], metric.of(r))
						}
					}
				}
				for _, share := range slices.Sorted(maps.Keys(byShare)) {
					curves[i].Append(100*share, byShare[share])
				}
			}
			addCurves(p, curves, false)
			panels = append(panels, p)
		}
		block, random := &panels[len(panels)-2].Y, &panels[len(panels)-1].Y
		block.Min, block.Max = min(block.Min, random.Min), max(block.Max, random.Max)
		random.Min, random.Max = block.Min, block.Max
	}
	f.arrange(panels, 2, 165)
	return f, nil
}
