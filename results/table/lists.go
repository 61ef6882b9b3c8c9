package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"slices"

	"ablate/results"
	"ablate/results/grid"
	"ablate/results/store"
)

// Trials lists each trial on its own. JSON nests all its parameters and metrics,
// and the other formats have columns for those that vary and the main metrics.
func Trials(s *results.Sweep, o Options, format grid.Format) (*grid.Grid, error) {
	b := &builder{Options: o, sweep: s, format: format, exact: format.ForPrograms(), notes: s.Notes()}
	b.rows = results.Singly(s.Trials)
	if format == grid.CSV && len(o.Columns) == 0 && len(s.Metrics) > 0 {
		b.Columns = []string{"*"}
	}
	keys, err := b.choose()
	if err := cmp.Or(err, s.Sort(b.rows, o.Sort)); err != nil {
		return nil, err
	}
	add := func(name string, cell func(t *results.Trial) any) {
		b.add("", name, func(row *results.Group) any { return cell(row.First()) })
	}
	add("id", func(t *results.Trial) any { return grid.Cell{Value: t.ID, Text: t.ShortID()} })
	if format == grid.JSON {
		b.addKeys(nil)
		add("params", func(t *results.Trial) any { return t.RawParams })
	} else {
		b.addKeys(slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(trialFields, key) })) // they follow anyway
	}
	if b.exact || b.some(func(row *results.Group) bool { return row.First().Seed != s.Trials[0].Seed }) {
		add("seed", func(t *results.Trial) any { return t.Seed })
	}
	add("state", func(t *results.Trial) any { return string(t.State) })
	add("step", func(t *results.Trial) any {
		if t.Steps == 0 {
			return t.Step
		}
		return grid.Cell{Value: t.Step, Text: fmt.Sprintf("%d/%d", t.Step, t.Steps)}
	})
	if format == grid.JSON {
		add("metrics", func(t *results.Trial) any { return Floats(t.Metrics) })
	} else {
		for _, metric := range b.metrics {
			style := StyleOf(s, metric, o.Digits)
			add(b.metricHeading(metric), func(t *results.Trial) any {
				if value, ok := t.Metrics[metric]; ok {
					return grid.Cell{Value: value, Text: style.Value(value)}
				}
				return nil
			})
		}
	}
	if !b.exact && !o.Provenance {
		add("attempts", func(t *results.Trial) any { return t.Attempts })
		add("time", func(t *results.Trial) any { return timeCell(t.Seconds) })
	}
	b.addProvenance()
	b.columns = slices.DeleteFunc(b.columns, func(c column) bool { return b.exact && c.Name == "trials" })
	if b.exact || b.some(func(row *results.Group) bool { return row.First().State == store.Failed }) {
		add("error", func(t *results.Trial) any { return grid.Cell{Value: t.Error, Text: firstLine(t.Error)} })
	}
	g := &grid.Grid{Title: s.Title(), Keys: 1}
	b.fill(g)
	return g, nil
}

// Floats makes metrics fit for JSON.
func Floats(metrics map[string]float64) map[string]grid.Float {
	floats := make(map[string]grid.Float, len(metrics))
	for name, value := range metrics {
		floats[name] = grid.Float(value)
	}
	return floats
}

// WritePoints writes every point of the named metrics, by trial, step and name.
func WritePoints(ctx context.Context, w io.Writer, s *results.Sweep, metrics []string, format grid.Format) error {
	g := &grid.Grid{Title: s.Title(), Columns: grid.Columns("trial", "step", "name", "value")}
	metrics = slices.Sorted(slices.Values(metrics))
	names := make([]grid.Cell, len(metrics))
	for i, name := range metrics {
		names[i].Value = name
	}
	row := make([]grid.Cell, 4)
	rows := func(yield func([]grid.Cell) bool) error {
		return s.AllPoints(ctx, metrics, func(t *results.Trial, points []results.MetricPoint) bool {
			row[0] = grid.Cell{Value: t.ID, Text: t.ShortID()}
			for i, p := range points {
				if i == 0 || p.Step != points[i-1].Step {
					row[1].Value = p.Step
				}
				if row[2], row[3].Value = names[p.Metric], p.Value; !yield(row) {
					return false
				}
			}
			return true
		})
	}
	var readErr error
	next, stop := iter.Pull(func(yield func([]grid.Cell) bool) { readErr = rows(yield) })
	defer stop()
	for len(g.Rows) < 2000 { // enough to set the columns' widths
		row, ok := next()
		if !ok {
			break
		}
		g.Rows = append(g.Rows, slices.Clone(row))
	}
	g.More = func(yield func([]grid.Cell) bool) {
		for row, ok := next(); ok && yield(row); row, ok = next() {
		}
	}
	err := g.Write(w, format)
	return cmp.Or(readErr, err)
}
