package tabular

import (
	"html"
	"strings"
	"unicode"
)

func (g *Table) markdown(p *printer) {
	if g.Title != "" {
		p.print("**", escapeMarkdown(g.Title), "**\n\n")
	}
	for _, c := range g.Columns {
		p.print("| ", escapeMarkdown(c.Heading()), " ")
	}
	p.print("|\n")
	for i := range g.Columns {
		if g.Numeric(i) {
			p.print("|--:")
		} else {
			p.print("|---")
		}
	}
	p.print("|\n")
	for title, row := range g.sectioned(p) {
		if title != "" {
			p.print("| *", escapeMarkdown(title), "* |", strings.Repeat(" |", len(row)-1), "\n")
		}
		for _, cell := range row {
			text := escapeMarkdown(cell.String())
			if cell.Best {
				text = "**" + text + "**"
			}
			p.print("| ", text, " ")
		}
		p.print("|\n")
	}
	if len(g.Notes) > 0 {
		p.print("\n")
	}
	for _, note := range g.Notes {
		p.print("- ", escapeMarkdown(note), "\n")
	}
}

func escapeMarkdown(text string) string {
	runes := []rune(Visible(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var b strings.Builder
	for i, r := range runes {
		switch {
		case strings.ContainsRune("<>&", r):
			b.WriteString(html.EscapeString(string(r)))
		case r == '_' && inWord(i-1) && inWord(i+1): // starts no emphasis
			b.WriteRune(r)
		case strings.ContainsRune("\\`*_[]|~$", r):
			b.WriteString(`\` + string(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
