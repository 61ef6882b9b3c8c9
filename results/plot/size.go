package plot

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"ablate/internal/usage"
	"ablate/results/stats"
)

// Width is a figure's, in points. Its type has the same size at any width. It can be used as a flag's value.
type Width vg.Length

// These are the widths of a two-column paper.
const (
	OneColumn  = Width(3.25 * vg.Inch)
	TwoColumns = Width(7 * vg.Inch)
)

// Set reads one, two, or a length such as 5.5in.
func (w *Width) Set(text string) error {
	length, err := vg.ParseLength(text)
	if named, ok := map[string]Width{"one": OneColumn, "two": TwoColumns}[text]; ok {
		length, err = vg.Length(named), nil
	}
	if err != nil || !(length >= 2*vg.Inch && length <= 20*vg.Inch) {
		return errors.New("give one or two (columns), or a length from 2in to 20in, such as 5.5in or 12cm")
	}
	*w = Width(length)
	return nil
}

func (*Width) String() string { return "two" }

// Type names the flag's value in help texts.
func (*Width) Type() string { return "width" }

// Limits are the ends of an axis. One that is nil fits the data. They can be used as a flag's value.
type Limits [2]*float64

// Set reads LOW:HIGH, of which either may be left out.
func (l *Limits) Set(text string) error {
	mistake := errors.New("give LOW:HIGH with LOW below HIGH, such as 0.5:1, or one of them, such as :2")
	ends := strings.Split(strings.Replace(text, ",", ":", 1), ":")
	if len(ends) != 2 {
		return mistake
	}
	*l = Limits{}
	for i, end := range ends {
		if value, err := strconv.ParseFloat(strings.TrimSpace(end), 64); err == nil && drawable(value) {
			l[i] = &value
		} else if end != "" {
			return mistake
		}
	}
	if l[0] != nil && l[1] != nil && *l[0] >= *l[1] {
		return mistake
	}
	return nil
}

func (*Limits) String() string { return "" }

// Type names the flag's value in help texts.
func (*Limits) Type() string { return "limits" }

func (l Limits) apply(axis *plot.Axis, flag string) error {
	if l == (Limits{}) {
		return nil
	}
	low, high := axis.Min, axis.Max
	for i, end := range []*float64{&axis.Min, &axis.Max} {
		if l[i] != nil {
			*end = *l[i]
		}
	}
	if _, log := axis.Scale.(plot.LogScale); log && axis.Min <= 0 {
		return usage.Errorf("%s must stay above zero on a logarithmic axis", flag)
	}
	if !stats.Finite(axis.Max-axis.Min) || axis.Min >= axis.Max {
		return usage.Errorf("%s leaves nothing of a panel that goes from %.3g to %.3g", flag, low, high)
	}
	return nil
}

// narrowestPanel still has room for its ticks.
const narrowestPanel = 108

// fit gives a drawn figure the options' width and limits. Rows that no longer fit are wrapped.
func (f *Figure) fit(o Options) error {
	f.size, f.bare = o.Width, o.Bare
	rows, most := f.rows, max(1, int(f.width()/narrowestPanel))
	f.rows = nil
	for len(rows) > 0 {
		var panels []*plot.Plot
		columns, height := len(rows[0].panels), rows[0].height
		for ; len(rows) > 0 && len(rows[0].panels) == columns && rows[0].height == height; rows = rows[1:] {
			panels = append(panels, rows[0].panels...)
		}
		if columns > most {
			columns, panels = most, slices.DeleteFunc(panels, func(p *plot.Plot) bool { return p == nil })
		}
		if !f.fixedHeight {
			height = min(height, 30+0.7*f.width()/vg.Length(columns))
		}
		f.Arrange(panels, columns, height)
		for _, p := range panels {
			if p == nil {
				continue
			}
			if err := errors.Join(o.X.apply(&p.X, "--xlim"), o.Y.apply(&p.Y, "--ylim")); err != nil {
				return err
			}
			thinTicks(&p.X, f.width()/vg.Length(columns)-40)
		}
	}
	return nil
}

// thinTicks leaves out every other label where they would touch.
func thinTicks(axis *plot.Axis, room vg.Length) {
	marker := axis.Tick.Marker
	axis.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick {
		ticks := slices.Clone(marker.Ticks(low, high))
		if slices.ContainsFunc(ticks, func(t plot.Tick) bool { return (textWidth(t.Label, 7.5)+5)*vg.Length(len(ticks)) > room }) {
			zero := max(0, slices.IndexFunc(ticks, func(t plot.Tick) bool { return t.Label == "0" }))
			for i := 1 - zero%2; i < len(ticks); i += 2 {
				ticks[i].Label = ""
			}
		}
		return ticks
	})
}
