package tabular

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// pageRows is how many rows fit a page, under a long caption.
const pageRows = 36

// latex writes a table float, and more of them for rows that would not fit its page.
func (g *Table) latex(p *printer) {
	p.print("% Needs \\usepackage{booktabs}. With \\usepackage{graphicx}, a wide table is scaled to the line.\n")
	page := Table{Title: g.Title, Columns: g.Columns, Notes: g.Notes}
	var alignment strings.Builder
	for i := range g.Columns {
		alignment.WriteString(map[bool]string{true: "r", false: "l"}[g.Numeric(i)])
	}
	for row := range g.rows(p) {
		if len(page.Rows) == pageRows {
			page.latexFloat(p, alignment.String())
			p.print("\\clearpage\n")
			page = Table{Title: strings.TrimSpace(g.Title + " (continued)"), Columns: g.Columns}
		}
		page.Rows = append(page.Rows, slices.Clone(row))
	}
	page.latexFloat(p, alignment.String())
}

func (g *Table) latexFloat(p *printer, alignment string) {
	p.print("\\begin{table}\n\\centering\n")
	g.latexFallbacks(p)
	if caption := strings.TrimSpace(sentence(g.Title) + " " + strings.Join(g.Notes, " ")); caption != "" {
		p.print(`\caption{`, escapeLaTeX(caption), "}\\smallskip\n")
	}
	p.print(`\sbox0{\begin{tabular}{`, alignment, "}\n\\toprule\n")
	g.latexGroups(p)
	texts := make([]string, len(g.Columns))
	for i, c := range g.Columns {
		texts[i] = escapeLaTeX(c.Name)
	}
	p.print(strings.Join(texts, " & "), " \\\\\n\\midrule\n")
	for _, row := range g.Rows {
		for i, cell := range row {
			texts[i] = latexCell(cell)
		}
		p.print(strings.Join(texts, " & "), " \\\\\n")
	}
	p.print("\\bottomrule\n\\end{tabular}}\n",
		`\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0`,
		"\n\\end{table}\n")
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
	text := escapeLaTeX(c.String())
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
	'−': `$-$`, '–': `--`, '†': `\dag{}`, '…': `\dots{}`,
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
