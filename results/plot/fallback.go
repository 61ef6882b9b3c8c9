package plot

import (
	"fmt"
	"iter"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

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
