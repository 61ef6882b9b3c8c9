package figures

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"
	"strings"

	xdraw "golang.org/x/image/draw"
	gonum "gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ablate/results"
	"ablate/results/plot"
	"ablate/results/table"
)

// exampleTrial is the best trial of the built-in trainer that has reported a value, or nil.
func exampleTrial(s *results.Set) *results.Trial {
	groups := results.Singly(s.Trials)
	groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return len(g.Counted) == 0 })
	if s.About.WorkloadName() != (Trainer{}).Name() || len(groups) == 0 || s.Sort(groups, []string{s.Lead()}) != nil {
		return nil
	}
	return groups[0].First()
}

// example shows what the best trial did to one validation pair.
func example(ctx context.Context, s *results.Set, _ plot.Options) (*plot.Figure, error) {
	t := exampleTrial(s)
	if t == nil {
		return nil, plot.Nothing("no trial of the built-in trainer has been validated")
	}
	files, step := map[string][]byte{}, int64(0)
	for _, name := range []string{"secret", "revealed", "cover", "stego"} {
		medium, err := s.Medium(ctx, t, name, t.ShownStep())
		if errors.Is(err, results.ErrNoMedium) {
			return nil, plot.Nothing("trial " + t.ShortID() + " has stored no " + name + " yet")
		} else if err != nil {
			return nil, err
		}
		files[name], step = medium.Content, max(step, medium.Step)
	}
	f := &plot.Figure{Title: s.Title() + ": " + plot.Qualified(t.Label, results.Configurations([]*results.Trial{t})[0])}
	var pictures []*gonum.Plot
	for _, name := range []string{"secret", "revealed"} {
		picture, err := png.Decode(bytes.NewReader(files[name]))
		if err != nil {
			return nil, fmt.Errorf("the %s picture of trial %s: %w", name, t.ShortID(), err)
		}
		pictures = append(pictures, picturePanel(name+" picture", picture), histogramPanel(name+" RGB", picture))
	}
	top := max(pictures[1].Y.Max, pictures[3].Y.Max) * 1.04
	pictures[1].Y.Max, pictures[3].Y.Max = top, top
	f.Arrange(pictures, 4, 132)
	if err := addSounds(f, files["cover"], files["stego"]); err != nil {
		return nil, fmt.Errorf("the sounds of trial %s: %w", t.ShortID(), err)
	}
	var scores []string
	for _, metric := range s.MainMetrics() {
		if value, ok := t.Metrics[metric]; ok {
			scores = append(scores, metric+" "+table.StyleOf(s, metric, 0).Value(value))
		}
	}
	f.Note(fmt.Sprintf("One pair, from trial %s at step %d.", t.ShortID(), step))
	f.Note(fmt.Sprintf("Its means over all pairs at step %d: %s.", min(t.Step, t.ShownStep()), strings.Join(scores, ", ")))
	return f, nil
}

func picturePanel(title string, picture image.Image) *gonum.Plot {
	p := plot.NewPanel(title, "", "")
	p.HideAxes()
	none := gonum.ConstantTicks(nil)
	p.X.Tick.Marker, p.Y.Tick.Marker = none, none
	// Enlarged here, since viewers would blur it.
	size := picture.Bounds().Size()
	large := image.NewRGBA(image.Rectangle{Max: size.Mul(max(1, 512/size.X))})
	xdraw.NearestNeighbor.Scale(large, large.Rect, picture, picture.Bounds(), xdraw.Src, nil)
	p.Add(square{large})
	return p
}

// square draws a picture as large as its panel lets it stay square.
type square struct{ image.Image }

// Plot implements plot.Plotter.
func (s square) Plot(c draw.Canvas, _ *gonum.Plot) {
	const axisRoom = 20 // the neighbours' axes leave this free below
	side := min(c.Size().X, c.Size().Y+axisRoom)
	corner := vg.Point{X: c.Center().X - side/2, Y: c.Max.Y - side}
	c.DrawImage(vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: side, Y: side})}, s.Image)
}

func histogramPanel(title string, picture image.Image) *gonum.Plot {
	const bins = 32
	var counts [3][bins]float64
	bounds := picture.Bounds()
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			r, g, b, _ := picture.At(x, y).RGBA()
			for channel, level := range []uint32{r, g, b} {
				counts[channel][level*bins>>16] += 100 / float64(bounds.Dx()*bounds.Dy())
			}
		}
	}
	p := plot.NewPanel(title, "level", "pixels (%)")
	for channel, colour := range []color.NRGBA{{0xd6, 0x27, 0x28, 0xff}, {0x2c, 0xa0, 0x2c, 0xff}, {0x1f, 0x5f, 0xd6, 0xff}} {
		var outline plotter.XYs
		for bin, count := range counts[channel] {
			outline = append(outline, plotter.XY{X: float64(bin) * 256 / bins, Y: count}, plotter.XY{X: float64(bin+1) * 256 / bins, Y: count})
		}
		p.Add(&plotter.Line{XYs: outline, LineStyle: draw.LineStyle{Color: colour, Width: 0.7}, FillColor: plot.Tint(colour, 36)})
	}
	p.Y.Min = 0
	p.X.Tick.Marker = gonum.ConstantTicks{{Value: 0, Label: "0"}, {Value: 128, Label: "128"}, {Value: 255, Label: "255"}}
	return p
}
