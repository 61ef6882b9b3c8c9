package plot

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ablate/results"
	"ablate/results/stats"
	"ablate/results/tabular"
)

var (
	ink   = rgb(0x1f2430)
	muted = rgb(0x667085)
	faint = rgb(0xe7e9ee)
	// After Paul Tol's vibrant and muted schemes.
	Palette = []color.NRGBA{rgb(0x0077bb), rgb(0xee7733), rgb(0x009988), rgb(0xcc3311), rgb(0x33bbee),
		rgb(0xee3377), rgb(0x332288), rgb(0x999933), rgb(0x882255), rgb(0x888888)}
)

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// Tint makes a colour translucent.
func Tint(c color.Color, alpha uint8) color.NRGBA {
	tinted := color.NRGBAModel.Convert(c).(color.NRGBA)
	tinted.A = alpha
	return tinted
}

// lineStyle is that of the i-th series. Once the colours are used up, they return with dashes.
func lineStyle(i int) draw.LineStyle {
	dashes := [][]vg.Length{nil, {4, 2}, {1, 1.5}, {5, 1.5, 1, 1.5}}
	return draw.LineStyle{Color: Palette[i%len(Palette)], Width: 1.2, Dashes: dashes[i/len(Palette)%len(dashes)]}
}

// NewPanel is a pair of axes in the house style.
func NewPanel(title, x, y string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.Padding = tabular.Visible(title), 3
	p.Title.TextStyle.Font, p.Title.TextStyle.Color = styled(9, ink).Font, ink
	for axis, label := range map[*plot.Axis]string{&p.X: x, &p.Y: y} {
		axis.Label.Text, axis.Label.Padding = tabular.Visible(label), 2
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = styled(8, ink).Font, ink
		axis.Tick.Label.Font, axis.Tick.Label.Color = styled(7.5, muted).Font, muted
		axis.Color, axis.Tick.Color = muted, muted
		axis.Width, axis.Tick.Width, axis.Tick.Length, axis.Padding = 0.5, 0.5, 2.5, 0
		axis.Tick.Marker = plot.TickerFunc(roundTicks)
	}
	rule := draw.LineStyle{Color: faint, Width: 0.5}
	p.Add(&plotter.Grid{Vertical: rule, Horizontal: rule})
	return p
}

// roundTicks are at multiples of 1, 2 or 5 times a power of ten.
func roundTicks(low, high float64) []plot.Tick {
	exponent := math.Floor(math.Log10((high - low) / 6))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{1, 2, 5, 10} {
		if (high-low)/(factor*step) <= 6 {
			step *= factor
			break
		}
	}
	var ticks []plot.Tick
	for i := range 8 {
		if value := (math.Ceil(low/step) + float64(i)) * step; value <= high {
			ticks = append(ticks, plot.Tick{Value: value, Label: tickLabel(value, step)})
		}
	}
	return ticks
}

func tickLabel(value, step float64) string {
	switch {
	case math.Abs(value) < step/2:
		return "0"
	case step >= 1e9 || step < 1e-5:
		return strconv.FormatFloat(value, 'g', 6, 64)
	case step >= 5e5:
		return strconv.FormatFloat(value/1e6, 'g', 6, 64) + "M"
	case step >= 5e3:
		return strconv.FormatFloat(value/1e3, 'g', 6, 64) + "k"
	}
	return strconv.FormatFloat(value, 'f', max(0, -int(math.Floor(math.Log10(step)+1e-9))), 64)
}

// logTicks are at the powers of ten, and at 2 and 5 times them where there are few.
func logTicks(low, high float64) []plot.Tick {
	decades := math.Log10(high) - math.Log10(low)
	factors := []float64{1}
	if decades < 1 {
		return roundTicks(low, high)
	} else if decades < 2.5 {
		factors = []float64{1, 2, 5}
	}
	var ticks []plot.Tick
	for exponent := math.Floor(math.Log10(low)); exponent <= math.Log10(high); exponent += math.Ceil(decades / 7) {
		for _, factor := range factors {
			if value := factor * math.Pow(10, exponent); value >= low && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'g', 4, 64)})
			}
		}
	}
	return ticks
}

// drawable leaves out what no axis can span, as well as NaN.
func drawable(v float64) bool { return stats.Finite(v) && math.Abs(v) < 1e300 }

// AddCurves draws curves in the legend's styles, over all their bands, and fits the axes to them.
func AddCurves(p *plot.Plot, curves []results.Curve, logY bool) {
	for _, c := range curves { // a logarithmic axis would lose these
		logY = logY && !slices.ContainsFunc(c.Mean, func(mean float64) bool { return mean <= 0 })
	}
	var above []plot.Plotter
	for i, c := range curves {
		bands, lines := curveParts(c, lineStyle(i), logY)
		p.Add(bands...)
		above = append(above, lines...)
	}
	p.Add(above...)
	pad(&p.X, 0.01)
	if logY && p.Y.Min <= p.Y.Max {
		p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
		p.Y.Min, p.Y.Max = p.Y.Min/1.1, p.Y.Max*1.1
		return
	}
	pad(&p.Y, 0.04)
}

// curveParts breaks a curve where it cannot be drawn.
func curveParts(c results.Curve, style draw.LineStyle, logY bool) (bands, lines []plot.Plotter) {
	var line, upper, lower plotter.XYs
	flush := func() {
		if !slices.Equal(upper, lower) {
			slices.Reverse(lower)
			bands = append(bands, &plotter.Polygon{XYs: []plotter.XYs{append(upper, lower...)}, Color: Tint(style.Color, 32)})
		}
		if len(line) > 0 {
			lines = append(lines, &plotter.Line{XYs: line, LineStyle: style})
		}
		if len(line) > 0 && (len(line) == 1 || len(c.X) <= 12) {
			lines = append(lines, &plotter.Scatter{XYs: line, GlyphStyle: draw.GlyphStyle{Color: style.Color, Radius: 1.4, Shape: draw.CircleGlyph{}}})
		}
		line, upper, lower = nil, nil, nil
	}
	for i, x := range c.X {
		mean, low, high := c.Mean[i], c.Low[i], c.High[i]
		if !drawable(low) || !drawable(high) {
			flush()
			continue
		}
		if logY && low <= 0 {
			low = mean * mean / high
		}
		line, upper, lower = append(line, plotter.XY{X: x, Y: mean}), append(upper, plotter.XY{X: x, Y: high}), append(lower, plotter.XY{X: x, Y: low})
	}
	flush()
	return bands, lines
}

// pad leaves room around what an axis holds, and gives it a range if that is a single value or nothing.
func pad(axis *plot.Axis, share float64) {
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 1
	}
	room := share * (axis.Max - axis.Min)
	if axis.Max-axis.Min <= 1e-9*math.Abs(axis.Max) {
		room = cmp.Or(0.05*math.Abs(axis.Max), 1)
	}
	axis.Min, axis.Max = axis.Min-room, axis.Max+room
}
