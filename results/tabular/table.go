// Package tabular writes rows of cells as a terminal table, Markdown, CSV, JSON or
// LaTeX. In each of them text stays text and numbers stay numbers.
package tabular

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

// Format is an output format. It can be used as a command-line flag's value.
type Format string

// The formats. The zero Format is written as Terminal.
const (
	Terminal Format = "terminal"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	JSON     Format = "json"
	LaTeX    Format = "latex"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help texts.
func (f *Format) Type() string { return "format" }

// Set reads a format's name, or its usual file extension.
func (f *Format) Set(name string) error {
	switch strings.ToLower(name) {
	case "terminal", "text", "txt", "table":
		*f = Terminal
	case "markdown", "md":
		*f = Markdown
	case "csv":
		*f = CSV
	case "json":
		*f = JSON
	case "latex", "tex":
		*f = LaTeX
	default:
		return fmt.Errorf("the formats are %s, %s, %s, %s and %s", Terminal, Markdown, CSV, JSON, LaTeX)
	}
	return nil
}

// ForPrograms reports whether f holds exact values, with no title or notes.
func (f Format) ForPrograms() bool { return f == CSV || f == JSON }

// Column is a column's heading.
type Column struct {
	Name  string `json:"name"`
	Group string `json:"group,omitempty"` // a heading shared with its neighbours
}

// Columns makes headings from names.
func Columns(names ...string) []Column {
	columns := make([]Column, len(names))
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}

// Heading is the column's group and name on one line.
func (c Column) Heading() string {
	if c.Group == "" || c.Name == "" {
		return c.Group + c.Name
	}
	return c.Group + " " + c.Name
}

// Table is a table that is ready to be written.
type Table struct {
	Title   string
	Columns []Column
	Rows    [][]Cell // each as long as Columns
	Notes   []string // sentences under the table

	Sections map[int]string // titles, by the row that they stand above
	Comments []string       // for the author alone: LaTeX has them as comments
	LaTeX    Placement

	// Keys is how many leading columns name a row. A table that is wider than
	// the terminal is cut into blocks, and each block repeats them.
	Keys int

	// More yields rows that follow Rows and are never held in memory. Widths
	// and alignment come from Rows alone.
	More iter.Seq[[]Cell]
}

// Add appends a row. Each value is a Cell, or is made one by Of.
func (g *Table) Add(values ...any) {
	row := make([]Cell, len(values))
	for i, v := range values {
		row[i] = Of(v)
	}
	g.Rows = append(g.Rows, row)
}

// Write writes the table. JSON is an array with one object for each row.
func (g *Table) Write(w io.Writer, format Format) error {
	p := &printer{out: bufio.NewWriterSize(w, 64<<10)}
	switch format {
	case Markdown:
		g.markdown(p)
	case CSV:
		g.csv(p)
	case JSON:
		g.json(p)
	case LaTeX:
		g.latex(p)
	default:
		g.terminal(p, screenOf(w))
	}
	if p.err != nil {
		return p.err
	}
	return p.out.Flush()
}

// sectioned is rows, each with the title that stands above it, if any.
func (g *Table) sectioned(p *printer) iter.Seq2[string, []Cell] {
	return func(yield func(string, []Cell) bool) {
		i := 0
		for row := range g.rows(p) {
			if !yield(g.Sections[i], row) {
				return
			}
			i++
		}
	}
}

// rows yields every row, until writing fails.
func (g *Table) rows(p *printer) iter.Seq[[]Cell] {
	return func(yield func([]Cell) bool) {
		for _, row := range g.Rows {
			if p.err != nil || !yield(row) {
				return
			}
		}
		if g.More != nil {
			g.More(func(row []Cell) bool { return p.err == nil && yield(row) })
		}
	}
}

// Numeric reports whether a column holds numbers and nothing else, and so is
// aligned to the right.
func (g *Table) Numeric(column int) bool {
	found := false
	for _, row := range g.Rows {
		if cell := row[column]; cell.numeric() {
			found = true
		} else if cell.Value != nil {
			return false
		}
	}
	return found
}

// hang is the length of a column's longest Mark.
func (g *Table) hang(column int) (n int) {
	for _, row := range g.Rows {
		n = max(n, len(row[column].Mark))
	}
	return n
}

// Span is neighbouring columns that share a group.
type Span struct {
	Group    string
	from, to int
}

// Size is the number of columns.
func (s Span) Size() int { return s.to - s.from }

// Grouped reports whether any column has a group.
func (g *Table) Grouped() bool {
	return slices.ContainsFunc(g.Columns, func(c Column) bool { return c.Group != "" })
}

// Spans cuts the columns into groups. A column with no group stands alone.
func (g *Table) Spans() []Span {
	var spans []Span
	for i, c := range g.Columns {
		if last := len(spans) - 1; last >= 0 && c.Group != "" && spans[last].Group == c.Group {
			spans[last].to++
		} else {
			spans = append(spans, Span{c.Group, i, i + 1})
		}
	}
	return spans
}

// printer remembers the first error, so that the formats need not check each write.
type printer struct {
	out *bufio.Writer
	err error
}

func (p *printer) print(texts ...string) {
	for _, text := range texts {
		if p.err == nil {
			_, p.err = p.out.WriteString(text)
		}
	}
}
