package table

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/tabular"
	"ablate/sweeps"
)

// Or fills what o leaves open from the sweep file's `table`, and compares ablations with their full model.
func (o Options) Or(s *results.Set) Options {
	t := s.About.Table
	if len(o.Order)+len(o.Groups)+len(o.Sort)+len(o.Rows) == 0 {
		o.Order, o.Groups, o.Sort, o.keptOrder = t.Order, t.Groups, t.Sort, true
	}
	if o.Rows == nil && o.Cols == nil {
		o.Rows, o.Cols = t.Rows, t.Cols
	}
	o.Columns, o.Percent = orList(o.Columns, t.Columns), orList(o.Percent, t.Percent)
	o.Digits, o.Delta, o.Width = cmp.Or(o.Digits, t.Digits), cmp.Or(o.Delta, t.Delta), cmp.Or(o.Width, t.Width)
	o.Caption, o.Label, o.Baseline = cmp.Or(o.Caption, t.Caption), cmp.Or(o.Label, t.Label), cmp.Or(o.Baseline, t.Baseline)
	if len(o.Rows) == 0 || slices.Contains(o.Rows, "label") && slices.ContainsFunc(s.Trials, func(t *results.Trial) bool { return t.Label == s.About.Baseline }) {
		o.Baseline = cmp.Or(o.Baseline, s.About.Baseline)
	}
	headings := map[string]string{}
	maps.Copy(headings, t.Headings)
	maps.Copy(headings, o.Headings)
	o.Headings = headings
	return o
}

// ViewOr fills what v leaves open from the sweep file's `table`. The conditions of both hold.
func ViewOr(v results.View, t sweeps.Table) results.View {
	v.At, v.Where = cmp.Or(v.At, t.At), slices.Concat(t.Where, v.Where)
	if v.Maximize == nil && v.Minimize == nil {
		v.Maximize, v.Minimize = t.Maximize, t.Minimize
	}
	return v
}

func orList(list, fallback []string) []string {
	if list == nil {
		return fallback
	}
	return list
}

func (b *builder) checkLook() (err error) {
	switch {
	case b.Delta != "" && !slices.Contains(sweeps.Deltas, b.Delta):
		return usage.Errorf("--delta is %s, not %q", spelling.Or(sweeps.Deltas), b.Delta)
	case !slices.Contains([]string{"", "one", "two"}, b.Width):
		return usage.Errorf("--width is one or two, not %q", b.Width)
	case !regexp.MustCompile(`^[\w:./+-]*$`).MatchString(b.Label):
		return usage.Errorf("the label %q may hold only letters, digits and _:./+-", b.Label)
	}
	if b.Delta == "" && (len(b.Cols) > 0 || b.forPaper()) || b.Delta == "marks" && b.onTerminal() { // where * is the best's
		b.Delta = "mean"
	}
	b.percent, err = b.sweep.MatchMetrics(b.Percent)
	return err
}

// forPaper reports whether the table is for readers who never saw the sweep, and have no use for its ids and hashes.
func (b *builder) forPaper() bool { return b.format == tabular.LaTeX }

// heading is what is printed for a name. Programs get the name.
func (b *builder) heading(name string) string {
	if b.exact {
		return name
	}
	return results.Heading(b.Headings, name)
}

func (b *builder) metricTitle(metric string) string {
	title := b.heading(metric)
	if slices.Contains(b.percent, metric) && !strings.Contains(title, "%") {
		title += " (%)"
	}
	return title + b.sweep.Direction(metric).Arrow()
}

// noteWarnings keeps what only the author can act on out of a paper.
func (b *builder) noteWarnings() {
	if !b.forPaper() {
		b.notes = slices.Concat(b.sweep.Notes(), b.sweep.Warnings())
		return
	}
	b.comments = b.sweep.Warnings()
	for _, note := range b.sweep.Notes() {
		b.note("%s", note)
	}
	if slices.ContainsFunc(b.sweep.Trials, func(t *results.Trial) bool { return t.ShortOf > 0 }) {
		b.note("%s marks a value from a trial that ended early.", results.ShortMark)
	}
	if slices.ContainsFunc(b.sweep.Trials, func(t *results.Trial) bool { return t.Void != "" }) {
		b.note("%s marks a value from a trial in which training failed.", results.VoidMark)
	}
}

// noteUnusedHeadings tells of a heading for a name that the sweep lacks, which is usually a slip.
func (b *builder) noteUnusedHeadings() {
	if len(b.Headings) == 0 {
		return
	}
	known := map[string]bool{}
	for _, name := range slices.Concat(b.sweep.Metrics, b.sweep.Parameters(), reservedHeadings) {
		known[name] = true
	}
	for _, t := range b.sweep.All {
		known[t.Label] = true
		for name, value := range t.Params {
			known[results.Spell(value)], known[name+"="+results.Spell(value)] = true, true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Headings)) {
		if !known[name] {
			b.comments = append(b.comments, fmt.Sprintf("There is a heading for %q, which the sweep lacks%s", name, spelling.Hint(name, slices.Sorted(maps.Keys(known)))))
		}
	}
}

// reorder puts the rows that Order names first, and then gathers those of each group after the rest.
// A row is named by its label, or by its value of one of the keys. It gives each grouped row's title.
func (b *builder) reorder(keys []string) (map[*results.Group]string, error) {
	if len(b.Order)+len(b.Groups) == 0 {
		return nil, nil
	}
	namesOf := func(t *results.Trial) (names []string) {
		for _, key := range keys {
			field, _ := b.sweep.Field(key) // checked by choose
			names = append(names, results.Spell(field(t)), key+"="+results.Spell(field(t)))
		}
		if !b.pivoted() {
			names = append(names, t.Label)
		}
		return names
	}
	known := slices.Concat(results.Each(b.sweep.All, namesOf)...)
	sections := append([]sweeps.RowGroup{{Rows: b.Order}}, b.Groups...)
	titles, ranks := map[*results.Group]string{}, map[*results.Group][]int{}
	for _, row := range b.rows {
		ranks[row] = []int{0, len(b.Order)}
	}
	for i, section := range sections {
		for j, name := range slices.Backward(section.Rows) {
			if !slices.Contains(known, name) {
				err := usage.Errorf("no row is called %q%s", name, spelling.Hint(name, known))
				if !b.keptOrder {
					return nil, err
				}
				b.comments = append(b.comments, "In the file's `table`, "+err.Error())
			}
			for _, row := range b.rows {
				if slices.Contains(namesOf(row.First()), name) {
					titles[row], ranks[row] = section.Title, []int{i, j}
				}
			}
		}
	}
	slices.SortStableFunc(b.rows, func(x, y *results.Group) int { return slices.Compare(ranks[x], ranks[y]) })
	return titles, nil
}
