package plot

import (
	"fmt"
	"image/color"
	"iter"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/image/font/opentype"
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

// fallbackCanvas draws the characters that a text's font lacks, and only those, in an installed font.
// Such a font may have nothing else: Droid Sans Fallback has no Latin. An SVG's viewer does this by itself.
type fallbackCanvas struct{ vg.CanvasSizer }

// FillString implements vg.Canvas.
func (c fallbackCanvas) FillString(face font.Face, at vg.Point, content string) {
	for run, known := range runs(face, content) {
		face := face
		if !known {
			face = font.DefaultCache.Lookup(fontFor(run), face.Font.Size)
		}
		c.CanvasSizer.FillString(face, at, run)
		at.X += face.Width(run)
	}
}

// runs cuts a text into stretches, and says of each whether a font has its characters.
func runs(face font.Face, content string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for rest, known := content, true; rest != ""; known = !known {
			end := strings.IndexFunc(rest, func(r rune) bool {
				glyph, _ := face.Face.GlyphIndex(nil, r) // 0 after an error too
				return (glyph != 0) != known
			})
			if end < 0 {
				end = len(rest)
			}
			if end > 0 && !yield(rest[:end], known) {
				return
			}
			rest = rest[end:]
		}
	}
}

// systemFonts remembers fontFor's answers.
var systemFonts sync.Map

// fontFor asks fontconfig for a font that has some characters. Without one, they are drawn as boxes.
func fontFor(characters string) font.Font {
	found, ok := systemFonts.Load(characters)
	if !ok {
		var codes []string
		for _, r := range characters {
			codes = append(codes, strconv.FormatInt(int64(r), 16))
		}
		found, _ = systemFont(strings.Join(codes, " ")) // sans after an error
		systemFonts.Store(characters, found)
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
