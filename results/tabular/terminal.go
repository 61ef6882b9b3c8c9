package tabular

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const (
	gap      = "  "
	bestMark = "*"
)

// screen is what the output can show. A pipe has no width and no styles.
type screen struct {
	width  int
	styled bool
}

func screenOf(w io.Writer) screen {
	file, ok := w.(*os.File)
	if !ok {
		return screen{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return screen{}
	}
	return screen{width, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s screen) bold(text string) string {
	if !s.styled {
		return text
	}
	return "\x1b[1m" + text + "\x1b[0m"
}

// layout is how one column is set.
type layout struct {
	width int
	right bool
	hang  int // room past the digits, for the marks of the best and of significance
}

func (l layout) set(cell Cell) string {
	if cell.Best {
		cell.Mark = bestMark
	}
	text := Visible(cell.String()) + strings.Repeat(" ", max(0, l.hang-len(cell.Mark)))
	if l.right {
		return runewidth.FillLeft(text, l.width)
	}
	return runewidth.FillRight(text, l.width)
}

func (g *Table) layouts() []layout {
	layouts := make([]layout, len(g.Columns))
	for i, c := range g.Columns {
		l := layout{right: g.Numeric(i), hang: g.hang(i), width: runewidth.StringWidth(Visible(c.Name))}
		for _, row := range g.Rows {
			l.width = max(l.width, runewidth.StringWidth(Visible(row[i].unmarked())))
			if row[i].Best {
				l.hang = max(l.hang, len(bestMark))
			}
		}
		l.width += l.hang
		layouts[i] = l
	}
	for _, s := range g.Spans() {
		layouts[s.from].width += max(0, runewidth.StringWidth(Visible(s.Group))-s.width(layouts))
	}
	return layouts
}

func (s Span) width(layouts []layout) int {
	width := -len(gap)
	for _, l := range layouts[s.from:s.to] {
		width += l.width + len(gap)
	}
	return width
}

// blocks cuts the groups of columns into blocks that fit the screen.
func (g *Table) blocks(layouts []layout, width int) [][]Span {
	spans := g.Spans()
	if width == 0 || g.Keys == 0 || g.More != nil {
		return [][]Span{spans}
	}
	keys := slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.from >= g.Keys })
	keysWidth := Span{to: g.Keys}.width(layouts)
	var blocks [][]Span
	block, used := slices.Clone(keys), keysWidth
	for _, s := range spans[len(keys):] {
		need := len(gap) + s.width(layouts)
		if used+need > width && len(block) > len(keys) {
			blocks = append(blocks, block)
			block, used = slices.Clone(keys), keysWidth
		}
		block, used = append(block, s), used+need
	}
	return append(blocks, block)
}

func (g *Table) terminal(p *printer, screen screen) {
	if g.Title != "" {
		p.print(screen.bold(Visible(g.Title)), "\n\n")
	}
	layouts := g.layouts()
	for i, block := range g.blocks(layouts, screen.width) {
		if i > 0 {
			p.print("\n")
		}
		g.terminalBlock(p, screen, layouts, block)
	}
	if len(g.Notes) > 0 {
		p.print("\n")
	}
	for _, note := range g.Notes {
		p.print(Visible(note), "\n")
	}
}

func (g *Table) terminalBlock(p *printer, screen screen, layouts []layout, block []Span) {
	var texts []string
	flush := func() {
		p.print(strings.TrimRight(strings.Join(texts, gap), " "), "\n")
		texts = texts[:0]
	}
	line := func(text func(column int) string) {
		for _, s := range block {
			for i := s.from; i < s.to; i++ {
				texts = append(texts, text(i))
			}
		}
		flush()
	}
	if slices.ContainsFunc(block, func(s Span) bool { return s.Group != "" }) {
		for _, s := range block {
			group := Visible(s.Group)
			indent := strings.Repeat(" ", (s.width(layouts)-runewidth.StringWidth(group))/2)
			texts = append(texts, runewidth.FillRight(indent+group, s.width(layouts)))
		}
		flush()
	}
	line(func(i int) string { return layouts[i].set(Of(g.Columns[i].Name)) })
	for _, s := range block {
		texts = append(texts, strings.Repeat("-", s.width(layouts)))
	}
	flush()
	for title, row := range g.sectioned(p) {
		if title != "" {
			p.print("\n", Visible(title), ":\n")
		}
		line(func(i int) string {
			if row[i].Best {
				return screen.bold(layouts[i].set(row[i]))
			}
			return layouts[i].set(row[i])
		})
	}
}
