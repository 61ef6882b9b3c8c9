package tabular

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"
)

var awkward = []string{
	"<script>alert(1)</script>", "=1+1", "a|b", "_x_ snake_case", "50% & more", "学習率", "Привет", "«ąę» naïve", "β=0.5",
	`\input{secret}`, "[1, 2]", "*star* `tick`", "$x^2$ #1 ~", `"quoted" -- 'text'`, "\x1b[2Jtwo\nlines", "@sum", "-cmd", "🎉",
}

func awkwardGrid() *Table {
	g := &Table{Title: "a_b & 50%", Columns: []Column{{Name: "label"}, {Name: "x_y", Group: "<g>"}, {Name: "=z", Group: "<g>"}}, Notes: []string{"100% ± 5."}}
	for i, text := range awkward {
		g.Add(text, Cell{Value: -3.08, Best: i == 0}, -1.5e-5)
	}
	return g
}

func written(t *testing.T, g *Table, format Format) string {
	t.Helper()
	var b strings.Builder
	if err := g.Write(&b, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTerminal(t *testing.T) {
	g := &Table{Title: "t", Columns: []Column{{Name: "label"}, {Name: "ours", Group: "ssim"}, {Name: "paper", Group: "ssim"}}, Notes: []string{"Note."}}
	g.Add("学習", Cell{Value: 0.5, Text: "0.50", Best: true}, nil)
	g.Add("a\x1b[0m\u202e", Number(-12, 2), 3)
	want := `t

                     ssim
label             ours   paper
--------------  --------------
学習              0.50*
a\x1b[0m\u202e  -12.00       3

Note.
`
	if got := written(t, g, Terminal); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestNarrowTerminalRepeatsTheKeys(t *testing.T) {
	g := &Table{Columns: Columns("key", "aaaaaaaa", "bbbbbbbb", "cccccccc"), Keys: 1}
	g.Add("row", 1, 2, 3)
	blocks := g.blocks(g.layouts(), 24)
	if len(blocks) != 2 || len(blocks[0]) != 3 || !slices.Equal(blocks[1], []Span{{"", 0, 1}, {"", 3, 4}}) {
		t.Errorf("got %v", blocks)
	}
}

func TestRandomTextKeepsEveryFormatInShape(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alphabet := []rune("ab 学é\\|\"',\n\t\x1b\x00\u202e<&=-*`")
	for range 300 {
		text := "x"
		for range random.IntN(12) {
			text += string(alphabet[random.IntN(len(alphabet))])
		}
		g := &Table{Columns: Columns("text", "n")}
		g.Add(text, -1)

		lines := strings.Split(strings.TrimSpace(written(t, g, Terminal)), "\n")
		if len(lines) != 3 || runewidth.StringWidth(lines[2]) != len(lines[1]) {
			t.Fatalf("%q breaks the terminal's columns: %q", text, lines)
		}
		markdown := strings.NewReplacer(`\\`, "", `\|`, "").Replace(written(t, g, Markdown))
		if strings.Count(markdown, "|") != 9 || strings.Count(markdown, "\n") != 3 || strings.Contains(markdown, "<") {
			t.Fatalf("%q breaks Markdown: %s", text, markdown)
		}
		records, err := csv.NewReader(strings.NewReader(written(t, g, CSV))).ReadAll()
		if err != nil || !slices.Equal(records[1], []string{text, "-1"}) {
			t.Fatalf("%q came back from CSV as %q, %v", text, records, err)
		}
		var rows []map[string]any
		if err := json.Unmarshal([]byte(written(t, g, JSON)), &rows); err != nil || rows[0]["text"] != text || rows[0]["n"] != -1.0 {
			t.Fatalf("%q came back from JSON as %v, %v", text, rows, err)
		}
	}
}

func TestEscapes(t *testing.T) {
	for format, wants := range map[Format][]string{
		CSV:      {"'=1+1,-3.08,-1.5e-05\n", "'@sum,", "'-cmd,", "学習率,"},
		Markdown: {"| &lt;script&gt;alert(1)&lt;/script&gt; | **-3.08** |", `a\|b`, `\_x\_ snake_case`, "50% &amp; more", "|---|--:|--:|"},
		LaTeX:    {`\textbf{$-$3.08} & $-$1.5$\times10^{-5}$ \\`, `50\% \& more`, `\textbackslash{}input\{secret\}`, `$\beta$=0.5`, "\n学習率 &"},
	} {
		got := written(t, awkwardGrid(), format)
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, got)
			}
		}
	}
}

func TestJSONSpellsNumbersThatAreNotFinite(t *testing.T) {
	g := &Table{Columns: Columns("a", "b", "c")}
	g.Add(math.NaN(), math.Inf(1), map[string]Float{"x": Float(math.Inf(-1))})
	if got, want := written(t, g, JSON), "[\n"+`{"a":"NaN","b":"+Inf","c":{"x":"-Inf"}}`+"\n]\n"; got != want {
		t.Errorf("got %s", got)
	}
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, os.ErrClosed }

func TestAStreamEndsWhenItsReaderHasGone(t *testing.T) {
	for _, format := range []Format{Terminal, Markdown, CSV, JSON, LaTeX} {
		g := &Table{Columns: Columns("n"), More: func(yield func([]Cell) bool) {
			for yield([]Cell{Of(1)}) {
			}
		}}
		if err := g.Write(brokenPipe{}, format); !errors.Is(err, os.ErrClosed) {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestLaTeXCompiles(t *testing.T) {
	for _, engine := range []string{"pdflatex", "xelatex"} {
		t.Run(engine, func(t *testing.T) {
			for _, program := range []string{engine, "pdftotext"} {
				if _, err := exec.LookPath(program); err != nil {
					t.Skip(err)
				}
			}
			for _, file := range []string{"booktabs.sty", "graphicx.sty", "lmodern.sty"} {
				if exec.Command("kpsewhich", file).Run() != nil {
					t.Skip(file, "is not installed")
				}
			}
			dir, g := t.TempDir(), awkwardGrid()
			for i := range 100 {
				g.Add("(row)", i, nil)
			}
			source := `\documentclass{article}\usepackage{booktabs,graphicx,lmodern}\begin{document}` + "\n" + written(t, g, LaTeX) + `\end{document}`
			if err := os.WriteFile(filepath.Join(dir, "paper.tex"), []byte(source), 0o600); err != nil {
				t.Fatal(err)
			}
			compile := exec.Command(engine, "-halt-on-error", "-interaction=nonstopmode", "paper.tex")
			compile.Dir = dir
			if log, err := compile.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s\n%s", err, log, source)
			}
			text, err := exec.Command("pdftotext", "-layout", filepath.Join(dir, "paper.pdf"), "-").Output()
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range []string{"<script>alert(1)</script>", "=1+1", "a|b", "snake_case", "50% & more", `\input{secret}`, "[1, 2]", "−3.08", "99", "(continued)", `"quoted" --`} {
				if !strings.Contains(string(text), want) {
					t.Errorf("the PDF lacks %q:\n%s", want, text)
				}
			}
		})
	}
}
