package table

import (
	"fmt"
	"slices"

	"ablate/results"
	"ablate/results/tabular"
)

// ImportanceNote says how to read importance.
const ImportanceNote = "Importance is a parameter's share of the variance over the whole space searched, by itself and with others. " +
	"The mean at a value is over the other parameters' ranges."

// ImportanceMetrics are those that were asked for, or else the objectives.
func ImportanceMetrics(s *results.Set, o EffectOptions) ([]string, error) {
	metrics, err := s.MatchMetrics(o.Columns)
	if len(metrics) == 0 {
		metrics = s.Objectives()
	}
	if len(metrics) == 0 && s.Lead() != "" {
		metrics = []string{s.Lead()}
	}
	return metrics, err
}

// Importance says, for a search, how much each parameter matters to each objective, and how that moves along it.
func Importance(s *results.Set, o EffectOptions, format tabular.Format) (*tabular.Table, error) {
	metrics, err := ImportanceMetrics(s, o)
	if err != nil {
		return nil, err
	}
	out := &tabular.Table{Title: "Importance in " + s.Title(), Columns: tabular.Columns("metric", "parameter", "importance", "value", "mean"), Keys: 2}
	for _, metric := range metrics {
		found, err := s.Importance(metric)
		if err != nil {
			return nil, err
		}
		style, name := StyleOf(s, metric, o.Digits), metric
		if !format.ForPrograms() {
			name += s.Direction(metric).Arrow()
		}
		for rank, p := range found.Parameters {
			for i, value := range p.Values {
				row := []any{name, p.Name, tabular.Cell{Value: p.Share, Text: fmt.Sprintf("%.0f%%", 100*p.Share)},
					parameterCell(value), tabular.Cell{Value: p.Means[i], Text: style.Value(p.Means[i])}}
				if !format.ForPrograms() { // people need each name once, and no trend where there is next to none
					if rank+i > 0 {
						row[0] = ""
					}
					if i > 0 {
						row[1], row[2] = "", ""
					}
					if p.Share < 0.01 {
						out.Add(row[0], row[1], row[2], "", "")
						break
					}
				}
				out.Add(row...)
			}
		}
		out.Notes = append(out.Notes, found.Notes...)
	}
	if len(out.Rows) > 0 {
		out.Notes = append(out.Notes, ImportanceNote)
	}
	out.Notes = slices.Concat(out.Notes, s.Notes(), s.Warnings(), MixedNotes(s))
	return out, nil
}
