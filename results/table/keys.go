package table

import (
	"cmp"
	"slices"
	"strings"

	"ablate/results"
	"ablate/results/tabular"
)

// mostMetrics is how many metrics people are shown without asking.
const mostMetrics = 8

// choose settles the metrics, and returns the fields that name a row.
func (b *builder) choose() (keys []string, err error) {
	s := b.sweep
	var patterns []string
	for _, name := range b.Columns {
		if strings.Contains(name, "*") || s.IsMetric(name) {
			patterns = append(patterns, name)
		} else {
			keys = append(keys, name)
		}
	}
	// These belong to one trial, so they cannot stand beside a mean over several.
	b.EachSeed = b.EachSeed || !b.pivoted() && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(trialFields, key) })
	if b.metrics, err = s.MatchMetrics(patterns); err != nil {
		return nil, err
	}
	if len(b.metrics) == 0 {
		b.metrics = s.MainMetrics()
		if len(b.Cols) > 0 && s.Lead() != "" && !slices.ContainsFunc(s.About.Columns, s.IsMetric) {
			b.metrics = []string{s.Lead()}
		} else if len(b.metrics) > mostMetrics && !b.exact && len(s.About.Columns) == 0 {
			b.metrics = b.metrics[:mostMetrics]
			b.note("--columns '*' shows all %d metrics.", len(s.Metrics))
		}
	}
	switch {
	case len(b.Rows) > 0:
		keys = b.Rows
	case len(keys) == 0 || b.pivoted():
		keys = DefaultKeys(s)
		if b.pivoted() || s.About.Baseline != "" && !b.exact && b.format != Web { // the label says what changed
			needed := s.RowFactors(s.Trials, b.Cols)
			keys = slices.DeleteFunc(keys, func(key string) bool {
				return names(b.Cols, key) || key != "label" && !names(needed, key) && (b.pivoted() || !names(s.About.Columns, key))
			})
		}
	}
	if len(s.Parts()) > 1 && !slices.Contains(slices.Concat(keys, b.Cols), results.SweepParameter) { // they may hold the same runs, so no cell spans them
		keys = append([]string{results.SweepParameter}, keys...)
	}
	if b.EachSeed && !slices.Contains(slices.Concat(keys, b.Cols), "seed") {
		keys = append(slices.Clone(keys), "seed")
	}
	for _, name := range slices.Concat(keys, b.Cols) {
		if _, err := s.Field(name); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// DefaultKeys are the label, if the rows have their own, the parameters that the sweep
// file asks for, and those that vary.
func DefaultKeys(s *results.Set) []string {
	var keys []string
	if s.About.Labelled {
		keys = append(keys, "label")
	}
	for _, name := range slices.Concat(s.About.Columns, s.Factors(s.Trials)) {
		if !slices.Contains(s.Parameters(), name) {
			continue
		}
		if s.IsMetric(name) || slices.Contains(reservedHeadings, name) {
			name = "params." + name
		}
		if !slices.Contains(keys, name) {
			keys = append(keys, name)
		}
	}
	return keys
}

var trialFields = []string{"trial", "seed", "state", "step"}

// reservedHeadings are those of the table's own columns.
var reservedHeadings = strings.Fields(`id label trial trials seed state step error n copies short
	version code commit command data device host attempts seconds ended synthetic at`)

// metricHeading keeps a metric's columns apart from the table's own, since programs find them by name.
func (b *builder) metricHeading(metric string) string {
	if b.exact && slices.Contains(reservedHeadings, metric) {
		return "metrics." + metric
	}
	return metric
}

// names reports whether a list of fields has a parameter, with or without its prefix.
func names(fields []string, parameter string) bool {
	bare := strings.TrimPrefix(parameter, "params.")
	return slices.Contains(fields, bare) || slices.Contains(fields, "params."+bare)
}

func (b *builder) addKeys(keys []string) {
	if b.exact && !b.pivoted() && !slices.Contains(keys, "label") {
		keys = append([]string{"label"}, keys...)
	}
	for _, key := range keys {
		field, _ := b.sweep.Field(key) // checked by choose
		b.add("", b.heading(key), func(row *results.Group) any {
			cell := parameterCell(field(row.First()))
			cell.Text = cmp.Or(b.Headings[key+"="+cell.Text], b.heading(cell.Text))
			return cell
		})
	}
}

func parameterCell(value any) tabular.Cell {
	return tabular.Cell{Value: value, Text: results.Spell(value)}
}
