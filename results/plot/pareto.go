package plot

import (
	"cmp"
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
	"ablate/sweeps"
)

// mostNamed is how many points of the front the legend names.
const mostNamed = 20

// candidate is a configuration as a point.
type candidate struct {
	name  string
	x, y  stats.Sample
	final bool // some of its trials are done, and none is void
	group *results.Group
}

// Pareto sets two metrics against each other.
func Pareto(_ context.Context, s *results.Set, o Options) (*Figure, error) {
	x, y, err := paretoAxes(s, o)
	if err != nil {
		return nil, err
	}
	groups := results.Configurations(s.Trials)
	var all []candidate
	for i, name := range s.Names(groups) {
		if c := (candidate{Qualified(name, groups[i]), groups[i].Sample(x), groups[i].Sample(y), !groups[i].Provisional && groups[i].Void() == 0, groups[i]}); drawable(c.x.Mean) && drawable(c.y.Mean) {
			all = append(all, c)
		}
	}
	if len(all) == 0 {
		return nil, Nothing("no trial has both " + x + " and " + y)
	}
	front, rest := paretoFront(s, all, x, y)
	f := &Figure{Title: s.Title(), notes: s.Notes()[:1+min(len(s.Where), 1)]}
	if short := slices.DeleteFunc(slices.Clone(groups), func(g *results.Group) bool { return g.Short() == 0 }); len(short) > 0 { // few points have a name
		f.Note(fmt.Sprintf("In %d of the configurations, a trial ended short of its siblings: the table marks them.", len(short)))
	}
	if len(s.About.Constraints) > 0 {
		f.Note("Only configurations with " + strings.Join(results.Each(s.About.Constraints, sweeps.Constraint.String), " and ") + " are on the front.")
	}
	p := NewPanel("", x+s.Direction(x).Arrow(), y+s.Direction(y).Arrow())
	for _, others := range []struct {
		name  string
		final bool
		shape draw.GlyphDrawer
	}{{"behind the front", true, draw.CircleGlyph{}}, {"unfinished, or no result", false, draw.RingGlyph{}}} {
		glyph := draw.GlyphStyle{Color: Tint(muted, 150), Radius: 2.2, Shape: others.shape}
		if points := slices.DeleteFunc(slices.Clone(rest), func(c candidate) bool { return c.final != others.final }); len(points) > 0 {
			addCandidates(f, p, points, glyph)
			f.legend = append(f.legend, entry{name: others.name, glyph: &glyph})
		}
	}
	tagged := len(all) <= 50 && !slices.ContainsFunc(all, func(c candidate) bool { return len(c.name) > 4 })
	addFront(f, p, front, !tagged && len(front) <= mostNamed)
	if tagged {
		p.Add(tags(slices.Concat(front, rest)))
	}
	pad(&p.X, 0.05)
	pad(&p.Y, 0.06)
	f.Arrange([]*plot.Plot{p}, 1, 290)
	return f, nil
}

func paretoAxes(s *results.Set, o Options) (x, y string, err error) {
	metrics, err := s.MatchMetrics(o.Metrics)
	if others := s.About.OtherMetrics(); len(o.Metrics) == 0 && len(others) > 0 && s.IsMetric(s.Metric) && s.IsMetric(others[0]) {
		metrics = []string{others[0], s.Metric}
	}
	switch {
	case err != nil:
		return "", "", err
	case len(metrics) != 2:
		return "", "", Nothing("name two metrics to set against each other: --metric X,Y")
	}
	return metrics[0], metrics[1], cmp.Or(s.CheckDirection(metrics[0]), s.CheckDirection(metrics[1]))
}

// paretoFront parts the finished candidates that no other beats on both axes, from the best x on, from the rest.
func paretoFront(s *results.Set, all []candidate, x, y string) (front, rest []candidate) {
	for _, g := range s.Front(results.Each(all, func(c candidate) *results.Group { return c.group }), []string{x, y}) {
		i := slices.IndexFunc(all, func(c candidate) bool { return c.group == g })
		front, all = append(front, all[i]), slices.Concat(all[:i], all[i+1:])
	}
	return front, all
}

func addFront(f *Figure, p *plot.Plot, front []candidate, inLegend bool) {
	if len(front) == 0 {
		return
	}
	outline := draw.LineStyle{Color: muted, Width: 0.8, Dashes: []vg.Length{3, 2}}
	var stairs plotter.XYs
	for i, c := range front {
		if i > 0 {
			stairs = append(stairs, plotter.XY{X: c.x.Mean, Y: front[i-1].y.Mean})
		}
		stairs = append(stairs, plotter.XY{X: c.x.Mean, Y: c.y.Mean})
	}
	p.Add(&plotter.Line{XYs: stairs, LineStyle: outline})
	var named []entry
	for i, c := range front {
		glyph := draw.GlyphStyle{Color: Palette[0], Radius: 3.2, Shape: draw.CircleGlyph{}}
		if inLegend {
			if glyph.Color = Palette[i%len(Palette)]; i >= len(Palette)-1 { // the last colour is the grey of the rest
				glyph.Shape = draw.BoxGlyph{}
			}
			named = append(named, entry{name: c.name, glyph: &glyph})
		}
		addCandidates(f, p, front[i:i+1], glyph)
	}
	f.legend = slices.Concat(named, []entry{{name: "Pareto front", line: outline}}, f.legend)
}

func addCandidates(f *Figure, p *plot.Plot, candidates []candidate, glyph draw.GlyphStyle) {
	var points plotter.XYs
	bar := draw.LineStyle{Color: Tint(glyph.Color, 110), Width: 0.6}
	for _, c := range candidates {
		x, y := c.x.Mean, c.y.Mean
		points = append(points, plotter.XY{X: x, Y: y})
		if drawable(c.x.SD) && drawable(c.y.SD) {
			f.Note("Bars are one standard deviation over seeds.")
			p.Add(&plotter.Line{XYs: plotter.XYs{{X: x - c.x.SD, Y: y}, {X: x + c.x.SD, Y: y}}, LineStyle: bar},
				&plotter.Line{XYs: plotter.XYs{{X: x, Y: y - c.y.SD}, {X: x, Y: y + c.y.SD}}, LineStyle: bar})
		}
	}
	p.Add(&plotter.Scatter{XYs: points, GlyphStyle: glyph})
}

// tags writes short names, such as row numbers, beside their points. One that has no free corner is left out.
type tags []candidate

// Plot implements plot.Plotter.
func (t tags) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	var taken []vg.Rectangle
	for _, point := range t {
		x, y := toX(point.x.Mean), toY(point.y.Mean)
		taken = append(taken, vg.Rectangle{Min: vg.Point{X: x - 2, Y: y - 2}, Max: vg.Point{X: x + 2, Y: y + 2}})
	}
	for _, point := range t {
		size := vg.Point{X: textWidth(point.name, 7), Y: 6}
		for _, corner := range []vg.Point{{X: 3.5, Y: 1}, {X: -3.5 - size.X, Y: 1}, {X: 3.5, Y: -7}, {X: -3.5 - size.X, Y: -7}} {
			box := vg.Rectangle{Min: corner.Add(vg.Point{X: toX(point.x.Mean), Y: toY(point.y.Mean)})}
			box.Max = box.Min.Add(size)
			if !slices.ContainsFunc(taken, func(r vg.Rectangle) bool {
				return r.Min.X < box.Max.X && box.Min.X < r.Max.X && r.Min.Y < box.Max.Y && box.Min.Y < r.Max.Y
			}) {
				write(c, point.name, 7, ink, vg.Point{X: box.Min.X, Y: box.Max.Y + 1})
				taken = append(taken, box)
				break
			}
		}
	}
}
