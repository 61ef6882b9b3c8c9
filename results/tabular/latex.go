package tabular

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pageRows is how many rows fit a page, under a long caption.
const pageRows = 36

// Placement is how a table stands in a LaTeX document.
type Placement struct {
	Caption string // takes the title's place, and sends the notes below the table
	Label   string // must need no escapes
	Wide    bool   // across both columns of the page
}

// latex writes a table float, and more of them for rows that would not fit its page.
func (g *Table) latex(p *printer) {
	p.print("% Needs \\usepackage{booktabs}. With \\usepackage{graphicx}, a wide table is scaled to the line.\n")
	for _, comment := range g.Comments {
		p.print("% ", Visible(comment), "\n")
	}
	page := Table{Title: cmp.Or(g.LaTeX.Caption, g.Title), Columns: g.Columns, Notes: g.Notes, LaTeX: g.LaTeX, Sections: map[int]string{}}
	continued := strings.TrimSpace(strings.TrimSuffix(page.Title, ".") + " (continued)")
	var alignment strings.Builder
	for i := range g.Columns {
		alignment.WriteString(map[bool]string{true: "r", false: "l"}[g.Numeric(i)])
	}
	for title, row := range g.sectioned(p) {
		if len(page.Rows)+len(page.Sections) >= pageRows {
			page.latexFloat(p, alignment.String())
			p.print("\\clearpage\n")
			page = Table{Title: continued, Columns: g.Columns, LaTeX: Placement{Wide: g.LaTeX.Wide}, Sections: map[int]string{}}
		}
		if title != "" {
			page.Sections[len(page.Rows)] = title
		}
		page.Rows = append(page.Rows, slices.Clone(row))
	}
	page.latexFloat(p, alignment.String())
}

func (g *Table) latexFloat(p *printer, alignment string) {
	environment := map[bool]string{true: "{table*}", false: "{table}"}[g.LaTeX.Wide]
	p.print(`\begin`, environment, "\n\\centering\n")
	g.latexFallbacks(p)
	caption, below := strings.TrimSpace(sentence(g.Title)+" "+strings.Join(g.Notes, " ")), ""
	if g.LaTeX.Caption != "" {
		caption, below = g.Title, strings.Join(g.Notes, " ")
	}
	if caption != "" {
		p.print(`\caption{`, escapeLaTeX(caption), "}")
		if g.LaTeX.Label != "" {
			p.print(`\label{`, g.LaTeX.Label, "}")
		}
		p.print("\\smallskip\n")
	}
	p.print(`\sbox0{\begin{tabular}{`, alignment, "}\n\\toprule\n")
	g.latexGroups(p)
	var names []Cell
	for _, c := range g.Columns {
		names = append(names, Of(c.Name))
	}
	g.latexRow(p, names)
	for i, row := range g.Rows {
		if title := g.Sections[i]; title != "" {
			p.print(fmt.Sprintf("\\midrule\n\\multicolumn{%d}{l}{\\emph{%s}} \\\\\n", len(row), escapeLaTeX(title)))
		} else if i == 0 {
			p.print("\\midrule\n")
		}
		g.latexRow(p, row)
	}
	p.print("\\bottomrule\n\\end{tabular}}\n",
		`\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0`, "\n")
	if below != "" {
		p.print(`\par\smallskip\parbox{\ifdim\wd0<.6\linewidth.6\linewidth\else\wd0\fi}{\footnotesize `, escapeLaTeX(below), "}\n")
	}
	p.print(`\end`, environment, "\n")
}

// latexRow gives all cells of a column the same room for deviations and stars, so that their digits line up.
func (g *Table) latexRow(p *printer, row []Cell) {
	texts := make([]string, len(row))
	for i, cell := range row {
		texts[i] = latexCell(cell)
		if own := spreadDigits(cell); own > 0 {
			most := own
			for _, other := range g.Rows {
				most = max(most, spreadDigits(other[i]))
			}
			texts[i] = strings.Replace(texts[i], `\pm$ `, `\pm$ `+strings.Repeat(`\phantom{0}`, most-own), 1)
		}
		if stars := cell.Mark; texts[i] != "" && g.hang(i) > 0 {
			if stars != "" {
				stars = `\rlap{$^{` + stars + `}$}`
			}
			texts[i] += stars + `\phantom{$^{` + strings.Repeat("*", g.hang(i)) + `}$}`
		}
	}
	p.print(strings.Join(texts, " & "), " \\\\\n")
}

// spreadDigits counts those before the point of a cell's deviation.
func spreadDigits(c Cell) int {
	if _, spread, ok := strings.Cut(c.Text, " ± "); ok && c.numeric() {
		return len(spread) - len(strings.TrimLeft(spread, "0123456789"))
	}
	return 0
}

func sentence(text string) string {
	if text == "" || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

func (g *Table) latexGroups(p *printer) {
	var headings, rules []string
	for _, s := range g.Spans() {
		if s.Group == "" {
			headings = append(headings, "")
			continue
		}
		headings = append(headings, fmt.Sprintf(`\multicolumn{%d}{c}{%s}`, s.Size(), escapeLaTeX(s.Group)))
		rules = append(rules, fmt.Sprintf(`\cmidrule(lr){%d-%d}`, s.from+1, s.to))
	}
	if len(rules) > 0 {
		p.print(strings.Join(headings, " & "), " \\\\\n", strings.Join(rules, " "), "\n")
	}
}

var (
	texExponent = regexp.MustCompile(`e\+?(-?)0*(\d+)`)
	texMinus    = strings.NewReplacer("^{-", "^{-", "-", `$-$`)
)

func latexCell(c Cell) string {
	text := escapeLaTeX(c.unmarked())
	if c.numeric() {
		text = texExponent.ReplaceAllString(text, `$$\times10^{$1$2}$$`)
		text = texMinus.Replace(text)
	}
	if c.Best {
		return `\textbf{` + text + `}`
	}
	return text
}

// The bracket and the star are braced because \\ would take them as its arguments.
var texSymbols = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`,
	'"': `\texttt{\char34}`, '`': `\textasciigrave{}`, '[': `{[}`, '*': `{*}`,
	'±': `$\pm$`, '×': `$\times$`, '→': `$\rightarrow$`, '↑': `$\uparrow$`, '↓': `$\downarrow$`,
	'−': `$-$`, '–': `--`, '†': `\dag{}`, '‡': `\ddag{}`, '…': `\dots{}`,
}

// A Greek letter on its own is a mathematical symbol, which every font set has.
var texGreek = map[rune]string{
	'α': "alpha", 'β': "beta", 'γ': "gamma", 'δ': "delta", 'ε': "epsilon", 'η': "eta", 'θ': "theta", 'λ': "lambda",
	'μ': "mu", 'ρ': "rho", 'σ': "sigma", 'τ': "tau", 'ω': "omega", 'Δ': "Delta",
}

func escapeLaTeX(text string) string {
	runes := []rune(Visible(text))
	greek := func(i int) bool { return i >= 0 && i < len(runes) && unicode.Is(unicode.Greek, runes[i]) }
	var b strings.Builder
	for i, r := range runes {
		switch {
		case texSymbols[r] != "":
			b.WriteString(texSymbols[r])
		case texGreek[r] != "" && !greek(i-1) && !greek(i+1):
			b.WriteString(`$\` + texGreek[r] + `$`)
		case i > 0 && runes[i-1] == r && strings.ContainsRune("-',", r): // would form a ligature
			b.WriteString("{}" + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// latexFallbacks keeps pdfLaTeX from stopping at a character that the document
// has no font for: it prints the code point. Other engines are not affected.
func (g *Table) latexFallbacks(p *printer) {
	texts := append([]string{g.Title}, g.Notes...)
	texts = slices.AppendSeq(texts, maps.Values(g.Sections))
	for _, c := range g.Columns {
		texts = append(texts, c.Heading())
	}
	for _, row := range g.Rows {
		for _, cell := range row {
			texts = append(texts, cell.String())
		}
	}
	foreign := slices.DeleteFunc([]rune(escapeLaTeX(strings.Join(texts, " "))), func(r rune) bool { return r < utf8.RuneSelf })
	if len(foreign) == 0 {
		return
	}
	slices.Sort(foreign)
	p.print("% pdfLaTeX prints the code point of a character that the document has no font for.\n",
		"\\ifdefined\\Umathchar\\else\\fontencoding{T1}\\selectfont\n")
	for _, r := range slices.Compact(foreign) {
		p.print(fmt.Sprintf("\\expandafter\\providecommand\\csname u8:\\detokenize{%c}\\endcsname{{[}%U{]}}\n", r, r))
	}
	p.print("\\fi\n")
}
