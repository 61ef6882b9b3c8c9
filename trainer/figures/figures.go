// Package figures draws the figures that only PixInWav has.
package figures

import (
	"cmp"
	"context"
	"maps"
	"slices"

	gonum "gonum.org/v1/plot"

	"ablate/results"
	"ablate/results/plot"
	"ablate/results/store"
	"ablate/trainer/workload"
)

// Trainer is the trainer's workload with its figures. They are apart so that planning and training need no graphics.
type Trainer struct{ workload.Trainer }

// Figures implements plot.Illustrator.
func (Trainer) Figures(kinds []plot.Kind) []plot.Kind {
	i := slices.IndexFunc(kinds, func(k plot.Kind) bool { return k.Name == "pareto" })
	kinds[i].Draw = pareto
	return append(slices.Insert(kinds, i, plot.Kind{Name: "curricula", Caption: "Curricula", Draw: curricula}),
		plot.Kind{Name: "robustness", Caption: "Robustness", Draw: robustness},
		plot.Kind{Name: "example", Caption: "An example", Draw: example})
}

// pareto sets image against audio quality, unless other metrics are asked for.
func pareto(ctx context.Context, s *results.Set, o plot.Options) (*plot.Figure, error) {
	if len(o.Metrics)+len(s.About.OtherMetrics()) == 0 && s.IsMetric("val/snr") && s.IsMetric("val/ssim") {
		o.Metrics = []string{"val/snr", "val/ssim"}
	}
	return plot.Pareto(ctx, s, o)
}

// curricula has the wet limit above the dry and reverberant scores, on one axis of steps.
func curricula(ctx context.Context, s *results.Set, o plot.Options) (*plot.Figure, error) {
	const limit = "train/wet_limit"
	if !slices.ContainsFunc(s.Trials, func(t *results.Trial) bool { return workload.Reverberant(t.Params) }) || !s.IsMetric(limit) || !s.IsMetric("reverb/ssim") {
		return nil, plot.Nothing("no trial with a curriculum has been validated")
	}
	scores, err := s.MatchMetrics(o.Metrics)
	if err != nil {
		return nil, err
	}
	labels := map[string]string{limit: "wet limit", "val/ssim": "SSIM, dry", "reverb/ssim": "SSIM, reverberant"}
	if len(scores) == 0 {
		scores = []string{"val/ssim", "reverb/ssim"}
	}
	f, groups, err := plot.Leaders(s, results.Configurations(s.Trials), scores[len(scores)-1], o)
	if err != nil {
		return nil, err
	}
	metrics := append([]string{limit}, scores...)
	panels, err := plot.CurvePanels(ctx, s, groups, metrics, plot.Options{X: o.X})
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
	f.Arrange(panels, 1, 120)
	return f, nil
}

// robustness has SSIM above PSNR, for each way of losing frames.
func robustness(ctx context.Context, s *results.Set, o plot.Options) (*plot.Figure, error) {
	scores := map[int64][]store.Robustness{}
	for _, part := range s.Parts() {
		found, err := s.DB.Robustness(ctx, part.Key)
		if err != nil {
			return nil, err
		}
		maps.Copy(scores, found)
	}
	scored := slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return scores[t.Key] == nil })
	if len(scored) == 0 {
		return nil, plot.Nothing("run `ablate robustness " + s.Parts()[0].Name + "` first")
	}
	f, groups, err := plot.Leaders(s, results.Configurations(scored), "val/ssim", o)
	if err != nil {
		return nil, err
	}
	var panels []*gonum.Plot
	for _, metric := range []struct {
		label string
		of    func(store.Robustness) float64
	}{
		{"SSIM", func(r store.Robustness) float64 { return r.SSIM }},
		{"PSNR (dB)", func(r store.Robustness) float64 { return r.PSNR }},
	} {
		for _, mode := range [][2]string{{"block", "in one block"}, {"random", "at random"}} {
			p := plot.NewPanel(mode[1], "frames zeroed (%)", metric.label)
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
			plot.AddCurves(p, curves, false)
			panels = append(panels, p)
		}
		block, random := &panels[len(panels)-2].Y, &panels[len(panels)-1].Y
		block.Min, block.Max = min(block.Min, random.Min), max(block.Max, random.Max)
		random.Min, random.Max = block.Min, block.Max
	}
	f.Arrange(panels, 2, 165)
	return f, nil
}
