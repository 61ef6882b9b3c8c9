package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"ablate/results"
	"ablate/results/store"
	"ablate/results/tabular"
)

// Trials lists each trial on its own. JSON nests all its parameters, metrics and texts, and the
// other formats have columns for the parameters that vary, the main metrics and the texts.
func Trials(ctx context.Context, s *results.Set, o Options, format tabular.Format) (*tabular.Table, error) {
	b := &builder{Options: o, sweep: s, format: format, exact: format.ForPrograms(), notes: append(s.Notes(), s.Warnings()...)}
	b.rows = results.Singly(s.Trials)
	texts, err := s.ReadTexts(ctx)
	if err != nil {
		return nil, err
	}
	if len(o.Columns) > 0 {
		texts = slices.DeleteFunc(texts, func(name string) bool { return !slices.Contains(o.Columns, name) && !slices.Contains(o.Columns, "*") })
		b.Columns = slices.DeleteFunc(slices.Clone(o.Columns), func(name string) bool { return slices.Contains(texts, name) && !s.IsMetric(name) })
	}
	if format == tabular.CSV && len(o.Columns) == 0 && len(s.Metrics) > 0 {
		b.Columns = []string{"*"}
	}
	keys, err := b.choose()
	if err := cmp.Or(err, s.Sort(b.rows, o.Sort)); err != nil {
		return nil, err
	}
	add := func(name string, cell func(t *results.Trial) any) {
		b.add("", name, func(row *results.Group) any { return cell(row.First()) })
	}
	add("id", func(t *results.Trial) any { return tabular.Cell{Value: t.ID, Text: t.ShortID()} })
	if format == tabular.JSON {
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
		if t.ShortOf > 0 {
			return tabular.Cell{Value: t.Step, Text: fmt.Sprintf("%d/%d%s", t.Step, t.ShortOf, results.ShortMark)}
		}
		if t.Steps == 0 {
			return t.Step
		}
		return tabular.Cell{Value: t.Step, Text: fmt.Sprintf("%d/%d", t.Step, t.Steps)}
	})
	b.addCount("short", (*results.Group).Short)
	if format == tabular.JSON {
		add("metrics", func(t *results.Trial) any {
			shown := maps.Clone(t.Metrics)
			maps.DeleteFunc(shown, func(name string, _ float64) bool { return s.IsUnasked(name) && !slices.Contains(b.metrics, name) })
			return Floats(shown)
		})
		add("texts", func(t *results.Trial) any { return t.Texts })
	} else {
		for _, metric := range b.metrics {
			style := StyleOf(s, metric, o.Digits)
			add(b.metricHeading(metric), func(t *results.Trial) any {
				if value, ok := t.Metrics[metric]; ok {
					return tabular.Cell{Value: value, Text: style.Value(value)}
				}
				return nil
			})
		}
		for _, name := range texts {
			heading := name
			if _, err := s.Field(name); err == nil || s.IsMetric(name) || slices.Contains(reservedHeadings, name) {
				heading = "texts." + name
			}
			add(heading, func(t *results.Trial) any { return parameterCell(t.Texts[name]) })
		}
	}
	if !b.exact && !o.Provenance {
		add("attempts", func(t *results.Trial) any { return t.Attempts })
		add("time", func(t *results.Trial) any { return timeCell(t.Seconds) })
	}
	b.addProvenance()
	if b.exact && s.Conventions.CommandLine {
		add("command", func(t *results.Trial) any { return t.Command })
	}
	b.columns = slices.DeleteFunc(b.columns, func(c column) bool { return b.exact && c.Name == "trials" })
	if b.exact || b.some(func(row *results.Group) bool { return row.First().State == store.Failed }) {
		add("error", func(t *results.Trial) any { return tabular.Cell{Value: t.Error, Text: firstLine(t.Error)} })
	}
	out := &tabular.Table{Title: s.Title(), Keys: 1}
	b.fill(out)
	return out, nil
}

// Floats makes metrics fit for JSON.
func Floats(metrics map[string]float64) map[string]tabular.Float {
	floats := make(map[string]tabular.Float, len(metrics))
	for name, value := range metrics {
		floats[name] = tabular.Float(value)
	}
	return floats
}

// WritePoints writes every point of the named metrics, by trial, step and name.
func WritePoints(ctx context.Context, w io.Writer, s *results.Set, metrics []string, format tabular.Format) error {
	out := &tabular.Table{Title: s.Title(), Columns: tabular.Columns("trial", "step", "name", "value")}
	metrics = slices.Sorted(slices.Values(metrics))
	names := results.Each(metrics, func(name string) tabular.Cell { return tabular.Of(name) })
	row := make([]tabular.Cell, 4)
	rows := func(yield func([]tabular.Cell) bool) error {
		return s.AllPoints(ctx, metrics, func(t *results.Trial, points []results.MetricPoint) bool {
			row[0] = tabular.Cell{Value: t.ID, Text: t.ShortID()}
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
	next, stop := iter.Pull(func(yield func([]tabular.Cell) bool) { readErr = rows(yield) })
	defer stop()
	for len(out.Rows) < 2000 { // enough to set the columns' widths
		row, ok := next()
		if !ok {
			break
		}
		out.Rows = append(out.Rows, slices.Clone(row))
	}
	out.More = func(yield func([]tabular.Cell) bool) {
		for row, ok := next(); ok && yield(row); row, ok = next() {
		}
	}
	err := out.Write(w, format)
	return cmp.Or(readErr, err)
}
