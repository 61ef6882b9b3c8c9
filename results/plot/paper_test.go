package plot

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/go-pdf/fpdf"
	"gonum.org/v1/plot/vg"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
)

// twoSets has a loss that falls from 100 to about 1, and ends 0.5 higher without dropout.
func twoSets(t *testing.T) *results.Set {
	t.Helper()
	const sweep = "command: [train]\nparameters: {set: [easy, hard], dropout: 0.1}\nablations: {без dropout: {dropout: 0}}\nseeds: [1, 2, 3]\ntable: {headings: {easy: Easy}}"
	return resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
		end := 1.5 + 0.01*float64(trial.Seed) - 5*trial.Params["dropout"].(float64)
		return resultstest.Run{Curves: map[string][]float64{"loss": {100, 2, end}}}
	})
}

func drawn(t *testing.T, s *results.Set, kind string, o Options) (*Figure, error) {
	kinds := Kinds(nil)
	return kinds[slices.IndexFunc(kinds, func(k Kind) bool { return k.Name == kind })].Draw(t.Context(), s, o)
}

func TestPanelsShareOneLegendAndKeepToTheLimits(t *testing.T) {
	s, o := twoSets(t), Options{Panels: "set"}
	resultstest.Check(t, o.X.Set("200:"))
	resultstest.Check(t, o.Y.Set("0:"))
	f, err := drawn(t, s, "curves", o)
	resultstest.Check(t, err)
	if names := results.Each(f.legend, func(e entry) string { return e.name }); !slices.Equal(names, []string{"full model", "без dropout"}) {
		t.Errorf("the legend is %q", names)
	}
	for i, title := range []string{"Easy", "hard"} {
		if p := f.rows[0].panels[i]; p.Title.Text != title || p.X.Min != 200 || p.Y.Min != 0 || p.Y.Max > 2.1 {
			t.Errorf("%s: x from %v, y from %v to %v", p.Title.Text, p.X.Min, p.Y.Min, p.Y.Max)
		}
	}
	if paths, err := Save(t.Context(), s, "", o, t.TempDir()); err != nil || len(paths) != 6 {
		t.Errorf("the curves' limits must not reach the effects: %v, %v", paths, err)
	}
	o.LogY = true
	if _, err := drawn(t, s, "curves", o); !usage.Is(err) {
		t.Errorf("a logarithmic axis from 0: %v", err)
	}
	for _, text := range []string{"1", "2:1", "a:b", "nan:", "1:2:3"} {
		if new(Limits).Set(text) == nil || new(Width).Set(text) == nil {
			t.Errorf("%s was taken", text)
		}
	}
}

func TestTheForestSpansZeroAndTheEffect(t *testing.T) {
	f, err := drawn(t, twoSets(t), "effects", Options{Panels: "set"})
	resultstest.Check(t, err)
	p := f.rows[0].panels[0]
	if ticks := p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max); len(ticks) != 1 || ticks[0].Label != "без dropout" || p.X.Min >= 0 || p.X.Max <= 0.5 || p.X.Max > 0.6 {
		t.Errorf("got %v, from %v to %v", ticks, p.X.Min, p.X.Max)
	}
}

func TestALineOfNoWidthIsNotDrawn(t *testing.T) {
	for width, want := range map[vg.Length]bool{0: false, 1: true} {
		c := pdfCanvas{doc: fpdf.New("", "pt", "", "")}
		c.doc.SetCompression(false)
		c.doc.AddPage()
		c.SetLineWidth(width)
		c.Stroke(vg.Rectangle{}.Path())
		var file strings.Builder
		if err := c.doc.Output(&file); err != nil || strings.Contains(file.String(), "\nS\n") != want {
			t.Errorf("at width %v: %v", width, err)
		}
	}
}

func TestAPDFHasItsWidthAndItsText(t *testing.T) {
	s, o := twoSets(t), Options{Panels: "set", Width: OneColumn, Bare: true}
	var files [2]bytes.Buffer
	for i := range files {
		f, err := drawn(t, s, "curves", o)
		resultstest.Check(t, err)
		resultstest.Check(t, f.WritePDF(&files[i]))
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) || !strings.Contains(files[0].String(), "/MediaBox [0 0 234.00 ") {
		t.Error("two PDFs of one figure differ, or are not 3.25 inches wide")
	}
	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip(err)
	}
	path := filepath.Join(t.TempDir(), "curves.pdf")
	_, err := Save(t.Context(), s, "", o, path)
	resultstest.Check(t, err)
	text, err := exec.Command("pdftotext", path, "-").CombinedOutput()
	if err != nil || !bytes.Contains(text, []byte("без dropout")) || !bytes.Contains(text, []byte("↓")) || bytes.Contains(text, []byte("Bands")) || bytes.Contains(text, []byte("Error")) {
		t.Errorf("%v: %s", err, text)
	}
}
