package plot

import (
	"fmt"
	"image/color"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"ablate/results/grid"
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

// styled is the style for a text, in a font that has its characters if there is one.
func styled(content string, size vg.Length, colour color.Color) text.Style {
	return text.Style{Color: colour, Font: font.From(fontFor(content), size), Handler: plot.DefaultTextHandler}
}

// write sets a text below and to the right of a point.
func write(c draw.Canvas, content string, size vg.Length, colour color.Color, at vg.Point) {
	c.SetColor(colour)
	baseline := vg.Point{X: at.X, Y: at.Y - 0.9*size} // the same in every font
	c.FillString(font.DefaultCache.Lookup(fontFor(content), size), baseline, grid.Visible(content))
}

func textWidth(content string, size vg.Length) vg.Length {
	return styled(content, size, ink).Width(grid.Visible(content))
}

// fitted shortens a text that is wider than room.
func fitted(content string, size, room vg.Length) string {
	for runes := []rune(content); textWidth(content, size) > room && len(runes) > 1; {
		runes = runes[:len(runes)*19/20]
		content = string(runes) + "…"
	}
	return content
}

// systemFonts remembers the font for each set of characters that the built-in one lacks.
var systemFonts sync.Map

// fontFor asks fontconfig for what the built-in font lacks: it has Latin, Greek and Cyrillic.
func fontFor(content string) font.Font {
	builtin := font.DefaultCache.Lookup(sans, 10)
	var missing []string
	for _, r := range grid.Visible(content) {
		if glyph, _ := builtin.Face.GlyphIndex(nil, r); glyph == 0 {
			missing = append(missing, strconv.FormatInt(int64(r), 16))
		}
	}
	if len(missing) == 0 {
		return sans
	}
	charset := strings.Join(missing, " ")
	found, ok := systemFonts.Load(charset)
	if !ok {
		var err error
		if found, err = systemFont(charset); err != nil {
			found = sans // an SVG's viewer still finds the characters
		}
		systemFonts.Store(charset, found)
	}
	return found.(font.Font)
}

func systemFont(charset string) (font.Font, error) {
	match, err := exec.Command("fc-match", "--format=%{index} %{file}", "sans:charset="+charset).Output()
	if err != nil {
		return sans, err
	}
	found := font.Font{Typeface: font.Typeface(match)}
	if font.DefaultCache.Has(found) {
		return found, nil
	}
	number, path, _ := strings.Cut(string(match), " ")
	index, _ := strconv.Atoi(number)
	file, err := os.ReadFile(path)
	if err != nil {
		return sans, err
	}
	collection, err := opentype.ParseCollection(file)
	if err != nil {
		return sans, fmt.Errorf("%s: %w", path, err)
	}
	face, err := collection.Font(index)
	if err != nil {
		return sans, fmt.Errorf("%s: %w", path, err)
	}
	font.DefaultCache.Add(font.Collection{{Font: found, Face: face}})
	return found, nil
}
