package table

import (
	"slices"
	"strconv"
	"strings"

	"ablate/results"
	"ablate/results/tabular"
)

// addPublished sets the paper's values, and ours less the paper's, beside the column of ours.
func (b *builder) addPublished(m measure) {
	published := func(row *results.Group) any { return row.First().Published[m.name] }
	if b.pivoted() || !b.some(func(row *results.Group) bool { return published(row) != nil }) {
		return
	}
	b.notePublished()
	paper, difference := "published", "minus published"
	if !b.exact {
		paper, difference = "paper", "Δ"
		ours := slices.IndexFunc(b.columns, func(c column) bool { return c.Group == m.name && c.Name == "" })
		b.columns[ours].Name = "ours"
	}
	// The paper's values keep the digits that it printed.
	decimals, numeric := 0, false
	for _, row := range b.rows {
		if value, ok := published(row).(float64); ok {
			_, fraction, _ := strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
			decimals, numeric = max(decimals, len(fraction)), true
		}
	}
	b.add(m.name, paper, func(row *results.Group) any {
		value, ok := published(row).(float64)
		if !ok {
			return published(row)
		}
		if decimals > 4 {
			return tabular.Cell{Value: value, Text: strconv.FormatFloat(value, 'e', -1, 64)}
		}
		return tabular.Number(value, decimals)
	})
	if !numeric {
		return
	}
	b.add(m.name, difference, func(row *results.Group) any {
		value, ok := published(row).(float64)
		ours := row.Sample(m.name)
		if !ok || ours.N == 0 || row.Provisional {
			return nil
		}
		return tabular.Cell{Value: ours.Mean - value, Text: m.Signed(ours.Mean - value)}
	})
}

func (b *builder) notePublished() {
	p := b.sweep.About.Published
	if p == nil || p.Source == "" {
		b.note("Δ is ours less the published value.")
	} else {
		b.note("Δ is ours less the value published in %s.", strings.TrimSuffix(p.Source, "."))
	}
	for _, text := range PublishedNotes(b.sweep) {
		b.note("%s", text)
	}
}

// PublishedNotes say how far the sweep's results can be compared with the published ones.
func PublishedNotes(s *results.Set) []string {
	p := s.About.Published
	if p == nil {
		return nil
	}
	if len(p.Differences) == 0 {
		return p.Notes
	}
	return append([]string{"This run differs from the published set-up: " + strings.Join(p.Differences, "; ") + "."}, p.Notes...)
}
