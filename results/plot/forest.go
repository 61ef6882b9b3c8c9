package plot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ablate/results"
	"ablate/results/stats"
	"ablate/results/table"
	"ablate/results/tabular"
)

// mostChanges fit a page.
const mostChanges = 40

// forest has a line for each change of a factor, and a panel for each metric.
func forest(_ context.Context, s *results.Set, o Options) (*Figure, error) {
	metrics, err := table.EffectMetrics(s, table.EffectOptions{Columns: o.Metrics}, table.Web)
	if err != nil {
		return nil, err
	}
	parts, titles, err := o.split(s)
	if err != nil {
		return nil, err
	}
	var names []string
	var all []results.Contrast
	byName := make([]map[string]results.Contrast, len(parts))
	for i, part := range parts {
		contrasts, _, err := table.Contrasts(part, table.EffectOptions{Baseline: o.Baseline})
		if err != nil {
			return nil, err
		}
		byName[i], all = map[string]results.Contrast{}, append(all, contrasts...)
		for _, c := range contrasts {
			name := changeName(c, s.About.Table.Headings)
			if byName[i][name] = c; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(metrics) == 0 || !slices.ContainsFunc(all, func(c results.Contrast) bool { return len(c.Pairs) > 0 }) {
		return nil, Nothing("no two finished trials differ in one factor alone")
	}
	f := &Figure{Title: "Effects in " + s.Title(), fixedHeight: true, notes: slices.Concat(s.Notes(), table.LeftOutNotes(all, metrics), table.MixedNotes(s))}
	f.Note(fmt.Sprintf("Lines are %g%% confidence intervals over pairs that share a seed. A filled dot has p < 0.05, with Holm's correction for its panel.", 100*stats.Confidence))
	if slices.ContainsFunc(all, results.Contrast.Short) {
		f.Note("A trial ended short of its siblings: the table marks it.")
	}
	if len(names) > mostChanges {
		f.Note(fmt.Sprintf("The first %d of %d changes.", mostChanges, len(names)))
		names = names[:mostChanges]
	}
	f.size = o.Width
	var ticks plot.ConstantTicks
	room, spacing := f.width()-2*margin, vg.Length(13)
	for i, name := range names {
		lines, most := []string{tabular.Visible(name)}, 0.45*f.width()
		if textWidth(name, 7.5) > most {
			lines, spacing = strings.SplitAfterN(lines[0], ": ", 2), 21
		}
		for j, line := range lines {
			lines[j] = fitted(strings.TrimSpace(line), 7.5, most)
			room = min(room, f.width()-2*margin-textWidth(lines[j], 7.5))
		}
		ticks = append(ticks, plot.Tick{Value: -float64(i), Label: strings.Join(lines, "\n")})
	}
	columns := min(max(1, int(room/90)), len(parts)*len(metrics))
	if columns > len(parts) { // so that each column is of one value
		columns -= columns % len(parts)
	}
	var panels []*plot.Plot
	for _, metric := range metrics {
		for i := range parts {
			p := NewPanel(titles[i], "Δ "+metricTitle(s, metric), "")
			p.Y.Tick.Marker, p.Y.Tick.Label.Color, p.Y.Tick.Length, p.Y.Width = ticks, ink, 0, 0
			if len(panels)%columns > 0 {
				p.Y.Tick.Marker = plot.ConstantTicks(results.Each(ticks, func(t plot.Tick) plot.Tick { return plot.Tick{Value: t.Value, Label: " "} }))
			}
			addEffects(p, results.Each(names, func(name string) results.Effect { return byName[i][name].Effect(metric, s.Direction(metric)) }))
			panels = append(panels, p)
		}
	}
	f.Arrange(panels, columns, 48+spacing*vg.Length(len(names)))
	return f, nil
}

func changeName(c results.Contrast, headings map[string]string) string {
	from, to := results.Heading(headings, results.Spell(c.From)), results.Heading(headings, results.Spell(c.To))
	if c.Factor == results.AblationFactor {
		return to
	}
	return results.Heading(headings, c.Factor) + ": " + from + " → " + to
}

// addEffects draws the i-th effect at the height -i.
func addEffects(p *plot.Plot, effects []results.Effect) {
	p.Add(&plotter.Line{XYs: plotter.XYs{{Y: 0.6}, {Y: 0.4 - float64(len(effects))}}, LineStyle: draw.LineStyle{Color: muted, Width: 0.7}})
	corrected := stats.Holm(results.Each(effects, func(e results.Effect) float64 { return e.P }))
	for i, e := range effects {
		y, glyph := -float64(i), draw.GlyphStyle{Color: muted, Radius: 2.2, Shape: draw.RingGlyph{}}
		if stats.Stars(corrected[i]) != "" {
			glyph.Color, glyph.Shape = Palette[0], draw.CircleGlyph{}
		}
		if drawable(e.Low) && drawable(e.High) {
			p.Add(&plotter.Line{XYs: plotter.XYs{{X: e.Low, Y: y}, {X: e.High, Y: y}}, LineStyle: draw.LineStyle{Color: glyph.Color, Width: 1}})
		}
		if drawable(e.Mean) {
			p.Add(&plotter.Scatter{XYs: plotter.XYs{{X: e.Mean, Y: y}}, GlyphStyle: glyph})
		}
	}
	pad(&p.X, 0.06)
}
