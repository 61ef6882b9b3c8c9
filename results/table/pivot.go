package table

import (
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/tabular"
)

// mostPivotColumns stops a pivot on a parameter that a search drew.
const mostPivotColumns = 200

func (b *builder) pivoted() bool { return len(b.Rows)+len(b.Cols) > 0 }

// keyOf gives a function that is equal for trials that agree on the named fields.
func (b *builder) keyOf(names []string) func(*results.Trial) string {
	fields := make([]results.Field, len(names))
	for i, name := range names {
		fields[i], _ = b.sweep.Field(name) // checked by choose
	}
	return results.KeyOfFields(fields)
}

func (b *builder) groupBy(trials []*results.Trial, names []string) []*results.Group {
	return results.GroupBy(trials, b.keyOf(names))
}

// noteAveraging names the factors that the cells average over, and says if they do so unevenly.
func (b *builder) noteAveraging(keys []string) {
	var hidden []string
	cells := b.groupBy(b.sweep.Trials, slices.Concat(keys, b.Cols))
	for _, factor := range b.sweep.Factors(b.sweep.Trials) {
		if slices.ContainsFunc(cells, func(g *results.Group) bool { return b.sweep.Varies(g.Trials, factor) }) {
			hidden = append(hidden, factor)
		}
	}
	if len(hidden) == 0 {
		return
	}
	b.note("Cells average over %s.", strings.Join(hidden, ", "))
	key := results.KeyOf(hidden)
	coverage := map[string]bool{}
	for _, g := range cells {
		settings := results.Each(g.Counted, key)
		slices.Sort(settings)
		coverage[strings.Join(slices.Compact(settings), ";")] = true
	}
	if delete(coverage, ""); len(coverage) > 1 {
		b.note("They do not all cover the same settings of these: `ablate effects` compares like with like.")
	}
}

// addPivot adds the metrics' columns for each value of Cols.
func (b *builder) addPivot(keys []string, everyRow []*results.Group) error {
	heads := b.groupBy(b.sweep.Trials, b.Cols)
	if len(heads) > mostPivotColumns {
		return usage.Errorf("--cols %s would make %d columns, and the most is %d", strings.Join(b.Cols, ","), len(heads), mostPivotColumns)
	}
	rowKey, colKey := b.keyOf(keys), b.keyOf(b.Cols)
	groups := b.groupBy(b.sweep.Trials, slices.Concat(keys, b.Cols))
	b.noteSamples(groups)
	baselines, err := b.baselines(groups)
	if err != nil {
		return err
	}
	cells := map[[2]string]*results.Group{}
	for _, g := range groups {
		cells[[2]string{rowKey(g.First()), colKey(g.First())}] = g
	}
	pick := func(head *results.Group) picker {
		return func(row *results.Group) *results.Group {
			return cells[[2]string{rowKey(row.First()), colKey(head.First())}]
		}
	}
	if b.exact || len(b.metrics) == 1 && (baselines == nil || b.Delta == "marks") { // the metric stands over the values
		for _, metric := range b.metrics {
			group := metric
			if !b.exact {
				group = b.metricTitle(metric)
			}
			for _, head := range heads {
				b.addMeasure(group, b.pivotHeading(head), b.measure(metric, everyRow, pick(head), baselines))
			}
		}
	} else {
		for _, head := range heads {
			for _, metric := range b.metrics {
				b.addMeasure(b.pivotHeading(head), b.metricTitle(metric), b.measure(metric, everyRow, pick(head), baselines))
			}
		}
	}
	b.addCount("short", (*results.Group).Short)
	if b.forPaper() || !b.exact && !b.some(func(row *results.Group) bool { return !row.Complete() }) {
		return nil
	}
	for _, head := range heads {
		b.add("state", b.pivotHeading(head), func(row *results.Group) any {
			if g := pick(head)(row); g != nil {
				return g.State()
			}
			return nil
		})
	}
	return nil
}

func (b *builder) pivotHeading(head *results.Group) string {
	if !b.exact {
		return b.sweep.ValuesHeading(head.First(), b.Cols, b.Headings)
	}
	return strings.Join(results.Each(b.Cols, func(name string) string {
		field, _ := b.sweep.Field(name) // checked by choose
		if word, ok := field(head.First()).(string); ok {
			return results.Spell(word)
		}
		return name + "=" + tabular.Plain(field(head.First()))
	}), " ")
}
