package plot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"ablate/results"
	"ablate/results/resultstest"
)

const label = "<script> =1+1 a|b_c 5% & 学習 Привет"

// texts parses an SVG, and gives what it shows as text.
func texts(t *testing.T, svg []byte) (found []string) {
	t.Helper()
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		}
		resultstest.Check(t, err)
		if text, ok := token.(xml.CharData); ok {
			found = append(found, string(text))
		}
	}
}

// pen is a canvas that keeps the text drawn in the built-in font apart from the rest.
type pen struct {
	vg.CanvasSizer
	builtin, other string
}

func (p *pen) FillString(face font.Face, _ vg.Point, content string) {
	if face.Font.Typeface == sans.Typeface && !strings.Contains(content, "学") {
		p.builtin += content
	} else {
		p.other += content
	}
}

func TestAnInstalledFontDrawsOnlyWhatTheBuiltInOneLacks(t *testing.T) {
	p := &pen{}
	fallbackCanvas{p}.FillString(font.DefaultCache.Lookup(sans, 10), vg.Point{}, label)
	if p.builtin != strings.ReplaceAll(label, "学習", "") || p.other != "学習" {
		t.Errorf("got %q and %q", p.builtin, p.other)
	}
	if got, want := textWidth("a学習", 10), textWidth("a", 10)+20; got != want {
		t.Errorf("the width is %v, want %v", got, want)
	}
}

func TestFiguresOwnUpToCopiesAndShortTrials(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {a: [1, 2]}\nseeds: [1, 2]", func(trial *results.Trial) resultstest.Run {
		curve := []float64{3, 2, trial.Params["a"].(float64)}
		if trial.Label == "a=2" && trial.Seed == 2 {
			curve = curve[:1]
		}
		return resultstest.Run{Curves: map[string][]float64{"loss": curve, "acc": curve}}
	})
	for _, c := range [][2]string{{"curves", "a=2 (ended short)"}, {"curves", "one run, with no band"}, {"pareto", "ended short of its siblings"}} {
		path := filepath.Join(t.TempDir(), "figure.svg")
		_, err := Save(t.Context(), s, c[0], Options{Metrics: []string{"loss", "acc"}}, path)
		svg, readErr := os.ReadFile(path)
		resultstest.Check(t, errors.Join(err, readErr))
		if shown := strings.Join(strings.Fields(strings.Join(texts(t, svg), " ")), " "); !strings.Contains(shown, c[1]) {
			t.Errorf("%s shows %q", c[0], shown)
		}
	}
}

func TestOddValuesStillDraw(t *testing.T) {
	odd := []float64{0, 1, 1 + 1e-15, -1, 1e-320, 1e-30, 1e30, 1e308, -1e308, math.NaN(), math.Inf(1)}
	random := rand.New(rand.NewPCG(5, 6))
	for range 40 {
		s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {a: [1, 2]}\nseeds: [1, 2]", func(*results.Trial) resultstest.Run {
			value := func() float64 { return odd[random.IntN(len(odd))] }
			return resultstest.Run{Curves: map[string][]float64{"loss": []float64{value(), value()}[:1+random.IntN(2)], "acc": {value()}}}
		})
		for _, kind := range []string{"curves", "effects", "pareto"} {
			path := filepath.Join(t.TempDir(), "odd.svg")
			_, err := Save(t.Context(), s, kind, Options{Metrics: []string{"loss", "acc"}, LogY: random.IntN(2) == 0}, path)
			if svg, _ := os.ReadFile(path); err != nil && !errors.Is(err, ErrNothing) || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
				t.Fatalf("%s: %v\n%s", kind, err, svg)
			}
		}
	}
}
