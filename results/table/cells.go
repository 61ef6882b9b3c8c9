package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ablate/results"
	"ablate/results/stats"
	"ablate/results/store"
	"ablate/results/tabular"
)

// addResults adds the columns that follow a row's keys. The best is sought among everyRow.
func (b *builder) addResults(keys []string, everyRow []*results.Group) error {
	if b.forPaper() {
		b.noteSamples(everyRow)
	}
	baselines, err := b.baselines(everyRow)
	if err != nil {
		return err
	}
	repeated := b.some(func(row *results.Group) bool { return len(row.Trials) > 1 })
	if repeated && !b.forPaper() || b.exact {
		b.add("", "n", func(row *results.Group) any { return len(row.Counted) })
	}
	b.addCount("copies", func(row *results.Group) int { return len(row.Copies) })
	b.addCount("short", (*results.Group).Short)
	b.addCount("void", (*results.Group).Void)
	for _, metric := range b.metrics {
		first := len(b.columns)
		m := b.measure(metric, everyRow, func(row *results.Group) *results.Group { return row }, baselines)
		b.addMeasure(metric, "", m)
		b.columns[first].metric = metric
		b.addPublished(m)
		b.head(b.columns[first:], metric)
	}
	if b.sweep.BestBy != "" && !b.forPaper() {
		b.add("", store.BestStep, func(row *results.Group) any {
			if step := row.Sample(store.BestStep); step.N > 0 {
				return tabular.Number(step.Mean, 0)
			}
			return nil
		})
	}
	b.addFeasible()
	if !slices.Contains(keys, "state") && (b.exact || b.some(func(row *results.Group) bool { return !row.Complete() })) {
		b.add("", "state", b.stateCell)
	}
	if !repeated && !b.exact && !slices.Contains(keys, "trial") && (b.onTerminal() || b.format == tabular.Markdown || b.Provenance) {
		b.add("", "trial", func(row *results.Group) any { return row.First().ShortID() })
	}
	return nil
}

// addFeasible says of each finished row whether it meets the sweep's constraints.
func (b *builder) addFeasible() {
	if len(b.sweep.About.Constraints) == 0 {
		return
	}
	b.note("A row is feasible if %s. No other can be the best.", b.sweep.Constraints())
	b.add("", "feasible", func(row *results.Group) any {
		if row.Provisional || len(row.Counted) == 0 {
			return nil
		}
		feasible := b.sweep.Feasible(row)
		return tabular.Cell{Value: feasible, Text: map[bool]string{true: "yes", false: "no"}[feasible]}
	})
}

// addCount adds, for programs, what people read in a warning. It leaves out a column of zeros.
func (b *builder) addCount(name string, count func(row *results.Group) int) {
	if b.exact && b.some(func(row *results.Group) bool { return count(row) > 0 }) {
		b.add("", name, func(row *results.Group) any { return count(row) })
	}
}

// ShortMark is what follows a value, by whether a trial behind it ended short of its siblings.
func ShortMark(short bool) string {
	if short {
		return results.ShortMark
	}
	return ""
}

// head sets one heading over all the columns of a metric.
func (b *builder) head(columns []column, metric string) {
	if b.exact {
		for i := range columns {
			columns[i].Group = b.metricHeading(metric)
		}
		return
	}
	heading := b.metricTitle(metric)
	if len(columns) == 1 {
		columns[0].Column = tabular.Column{Name: heading}
		return
	}
	for i := range columns {
		columns[i].Group, columns[i].Name = heading, cmp.Or(columns[i].Name, "value")
	}
}

// picker finds a row's cell in one column, which may be nil.
type picker func(row *results.Group) *results.Group

// measure is a metric as one column shows it.
type measure struct {
	name string
	Style
	pick        picker
	best        float64
	hasBest     bool
	comparisons map[*results.Group]comparison // by cell
}

// measure seeks the best among everyRow, and corrects its tests for all of them.
func (b *builder) measure(metric string, everyRow []*results.Group, pick picker, baselines map[*results.Group]*results.Group) measure {
	m := measure{name: metric, Style: StyleOf(b.sweep, metric, b.Digits), pick: pick}
	if slices.Contains(b.percent, metric) {
		m.Style = m.inPercent(b.Digits)
	}
	cells := slices.DeleteFunc(results.Each(everyRow, pick), func(g *results.Group) bool { return g == nil })
	m.comparisons = b.compare(metric, cells, baselines)
	if m.best, m.hasBest = b.sweep.Best(cells, metric); m.hasBest && b.onTerminal() {
		b.note("%s", map[bool]string{true: "* marks the best value.", false: "* after a value marks the best."}[baselines == nil])
	} else if m.hasBest && b.forPaper() {
		b.note("The best of each column is bold.")
	}
	return m
}

// noteSamples says once how many trials most cells have, for a table with no column of that.
func (b *builder) noteSamples(cells []*results.Group) {
	counts, unit := map[int]int{}, "seeds"
	for _, g := range cells {
		if n := len(g.Counted); n > 0 {
			if counts[n]++; counts[n] > counts[b.usualN] || counts[n] == counts[b.usualN] && n > b.usualN {
				b.usualN = n
			}
		}
		if len(results.Configurations(g.Counted)) > 1 {
			unit = "trials"
		}
	}
	if b.usualN > 1 {
		b.note("Cells are the mean ± standard deviation over %d %s%s.", b.usualN, unit, map[bool]string{true: ", unless n is given"}[len(counts) > 1])
	} else if len(counts) > 1 {
		b.note("Cells are one trial's value, or the mean ± standard deviation over n.")
	}
}

// addMeasure adds a metric's column, and its differences from the baseline.
func (b *builder) addMeasure(group, name string, m measure) {
	b.addSample(group, name, m)
	b.addDifference(group, name, m)
}

func (b *builder) addSample(group, name string, m measure) {
	pick := m.pick
	if !b.exact {
		b.add(group, name, func(row *results.Group) any { return b.sampleCell(pick(row), m) })
		return
	}
	part := func(suffix string, least int, value func(stats.Sample) any) {
		b.add(group, strings.TrimSpace(name+" "+suffix), func(row *results.Group) any {
			if g := pick(row); g != nil {
				if sample := g.Sample(m.name); sample.N >= least {
					return value(sample)
				}
			}
			return nil
		})
	}
	part("", 1, func(s stats.Sample) any { return s.Mean })
	if b.some(func(row *results.Group) bool { return len(row.Trials) > 1 }) {
		part("sd", 2, func(s stats.Sample) any { return s.SD })
		part("n", 0, func(s stats.Sample) any { return s.N })
	}
}

func (b *builder) sampleCell(g *results.Group, m measure) any {
	if g == nil {
		return nil
	}
	sample := g.Sample(m.name)
	if sample.N == 0 && b.forPaper() {
		return tabular.Cell{Text: "–"}
	} else if sample.N == 0 {
		return nil
	}
	text := m.Value(sample.Mean) + g.Marks()
	if stats.Finite(sample.SD) {
		text += " ± " + m.spread(sample.SD)
		if b.usualN == 0 {
			b.note("Cells are the mean ± standard deviation over n trials.")
		}
	}
	if sample.N != cmp.Or(b.usualN, len(g.Counted)) {
		text += fmt.Sprintf(" (n=%d)", sample.N)
	}
	if g.Provisional {
		text = "(" + text + ")"
		b.note("Values in parentheses are from trials that have not run to their end.")
	} else if !g.Complete() {
		b.note("Where some of the trials are done, only those are averaged.")
	}
	cell := tabular.Cell{Value: sample.Mean, Text: text, Best: m.hasBest && sample.Mean == m.best && b.sweep.Competes(g)}
	if b.Delta == "marks" {
		cell.Mark = m.comparisons[g].stars
	}
	return cell
}

func (b *builder) stateCell(row *results.Group) any {
	t := row.First()
	if b.exact || len(row.Trials) > 1 || t.State == store.Done || t.Step == 0 {
		return row.State()
	}
	return fmt.Sprintf("%s at step %d", t.State, t.Step)
}

// noteFailures gives the causes on a terminal, where the table follows a run.
func (b *builder) noteFailures() {
	const most = 3
	failed := 0
	for _, t := range b.sweep.Trials {
		if t.State != store.Failed || !b.onTerminal() {
			continue
		}
		if failed++; failed <= most {
			b.note("Trial %s failed: %s", t.ShortID(), firstLine(t.Error))
		}
	}
	if failed > most {
		b.note("%d more failed: `ablate trials` gives each cause.", failed-most)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
