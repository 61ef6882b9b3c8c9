package tabular

import (
	"cmp"
	"encoding/csv"
	"strconv"
	"strings"
)

func (g *Table) csv(p *printer) {
	out := csv.NewWriter(p.out)
	fields := make([]string, len(g.Columns))
	for i, c := range g.Columns {
		fields[i] = defuse(c.Heading())
	}
	p.err = out.Write(fields)
	for row := range g.rows(p) {
		for i, cell := range row {
			fields[i] = defuse(Plain(cell.Value))
		}
		p.err = out.Write(fields)
	}
	out.Flush()
	p.err = cmp.Or(p.err, out.Error())
}

// defuse puts an apostrophe before text that a spreadsheet would run as a formula.
func defuse(field string) string {
	start := strings.TrimLeft(field, " \t\r\n")
	if start == "" || !strings.Contains("=+-@", start[:1]) {
		return field
	}
	if _, err := strconv.ParseFloat(field, 64); err == nil {
		return field
	}
	return "'" + field
}
