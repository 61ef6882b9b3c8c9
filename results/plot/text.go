package plot

import (
	"image/color"
	"unicode/utf8"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ablate/results/tabular"
)

// sans is built in, and has Latin, Greek and Cyrillic. It alone sets the layout, so a figure is the same on every machine.
var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

func styled(size vg.Length, colour color.Color) text.Style {
	return text.Style{Color: colour, Font: font.From(sans, size), Handler: plot.DefaultTextHandler}
}

// write sets a text below and to the right of a point.
func write(c draw.Canvas, content string, size vg.Length, colour color.Color, at vg.Point) {
	c.SetColor(colour)
	baseline := vg.Point{X: at.X, Y: at.Y - 0.9*size} // the same in every font
	c.FillString(font.DefaultCache.Lookup(sans, size), baseline, tabular.Visible(content))
}

// textWidth allows a full square for each character that the built-in font lacks.
func textWidth(content string, size vg.Length) (width vg.Length) {
	face := font.DefaultCache.Lookup(sans, size)
	for run, known := range runs(face, tabular.Visible(content)) {
		if known {
			width += face.Width(run)
		} else {
			width += size * vg.Length(utf8.RuneCountInString(run))
		}
	}
	return width
}

// fitted shortens a text that is wider than room.
func fitted(content string, size, room vg.Length) string {
	for runes := []rune(content); textWidth(content, size) > room && len(runes) > 1; {
		runes = runes[:len(runes)*19/20]
		content = string(runes) + "…"
	}
	return content
}
