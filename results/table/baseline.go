package table

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/stats"
	"ablate/results/tabular"
)

// findBaseline finds the trials with a label, else of a sweep, else with some settings, else the seeds of one trial.
// It looks past the sweep's filters.
func findBaseline(s *results.Set, name string) ([]*results.Trial, error) {
	matching := func(matches func(*results.Trial) bool) []*results.Trial {
		return slices.DeleteFunc(slices.Clone(s.All), func(t *results.Trial) bool { return !matches(t) })
	}
	found := matching(func(t *results.Trial) bool { return t.Label == name })
	if len(found) == 0 && len(s.Parts()) > 1 {
		found = matching(func(t *results.Trial) bool { return t.Sweep == name })
	}
	if len(found) == 0 && strings.Contains(name, "=") {
		var err error
		if found, err = s.Filter(strings.Fields(strings.ReplaceAll(name, ",", " ")), false); err != nil {
			return nil, err
		}
	}
	if len(found) == 0 && len(name) >= 4 {
		if named := matching(func(t *results.Trial) bool { return isID(t, name) }); len(named) == 1 {
			found = matching(func(t *results.Trial) bool { return t.Configuration == named[0].Configuration })
		}
	}
	if len(found) > 0 {
		return found, nil
	}
	labels := results.Each(s.All, func(t *results.Trial) string { return t.Label })
	return nil, usage.Errorf("the baseline %q is no row's label or settings, and no trial's id%s", name, spelling.Hint(name, labels))
}

// isID reads the start of an id, or ID@SWEEP for a trial that several of the sweeps share.
func isID(t *results.Trial, name string) bool {
	prefix, sweep, within := strings.Cut(name, "@")
	return strings.HasPrefix(t.ID, prefix) && (!within || sweep == t.Sweep)
}

// baselines gives the group that each cell is compared with. Where the baseline is
// crossed with axes, that is the one with the cell's own values on those axes.
func (b *builder) baselines(cells []*results.Group) (map[*results.Group]*results.Group, error) {
	if b.Baseline == "" {
		return nil, nil
	}
	trials, err := findBaseline(b.sweep, b.Baseline)
	if err != nil {
		return nil, err
	}
	axes := b.sweep.Factors(trials)
	averaged := func(axis string) bool {
		return slices.ContainsFunc(cells, func(g *results.Group) bool { return b.sweep.Varies(g.Trials, axis) })
	}
	if b.pivoted() && slices.ContainsFunc(axes, averaged) { // the baseline must average as the cells do
		shown := map[*results.Trial]bool{}
		for _, t := range b.sweep.Trials {
			shown[t] = true
		}
		trials = slices.DeleteFunc(trials, func(t *results.Trial) bool { return !shown[t] })
		if len(trials) == 0 {
			return nil, usage.Errorf("with --rows, the baseline must be among the trials that --where leaves")
		}
		axes = slices.DeleteFunc(axes, averaged)
	}
	key := results.KeyOf(axes)
	byKey := map[string]*results.Group{}
	for _, g := range results.GroupBy(trials, key) {
		byKey[key(g.First())] = g
	}
	baselines := map[*results.Group]*results.Group{}
	for _, cell := range cells {
		baselines[cell] = byKey[key(cell.First())]
	}
	name, same := b.Baseline, ""
	if isID(trials[0], name) && trials[0].Label != name {
		if name = cmp.Or(trials[0].Label, name); len(b.sweep.Parts()) > 1 {
			name += " in " + trials[0].Sweep
		}
	}
	if axes = slices.DeleteFunc(axes, func(axis string) bool { return names(b.Cols, axis) }); len(axes) > 3 {
		same = " at the same settings"
	} else if len(axes) > 0 {
		same = " at the same " + strings.Join(axes, " and ")
	}
	switch name = b.heading(name); b.Delta {
	case "marks":
		b.note("The baseline is %s%s.", name, same)
	case "mean":
		b.note("Δ is the difference from %s%s, paired by seed.", name, same)
	default:
		b.note("Δ base is the difference from %s%s, paired by seed, with its %g%% confidence interval where two seeds or more are done in both.",
			name, same, 100*stats.Confidence)
	}
	return baselines, nil
}

// comparison is a cell less its baseline.
type comparison struct {
	stats.Difference
	isBase    bool
	corrected float64 // P, by Holm's method over the column
	stars     string
}

// compare tests one column's cells. It gives nil if none has a baseline but itself.
func (b *builder) compare(metric string, cells []*results.Group, baselines map[*results.Group]*results.Group) map[*results.Group]comparison {
	comparisons := map[*results.Group]comparison{}
	var compared []*results.Group
	for _, cell := range cells {
		if base := baselines[cell]; base != nil {
			c := comparison{Difference: cell.Minus(base, metric), isBase: slices.Contains(base.Trials, cell.First()), corrected: math.NaN()}
			if c.isBase {
				c.P = math.NaN()
			} else {
				compared = append(compared, cell)
			}
			comparisons[cell] = c
		}
	}
	if baselines == nil || len(compared) == 0 && len(b.Cols) > 0 && !b.exact {
		return nil
	}
	for i, p := range stats.Holm(results.Each(compared, func(g *results.Group) float64 { return comparisons[g].P })) {
		c := comparisons[compared[i]]
		c.corrected, c.stars = p, stats.Stars(p)
		if comparisons[compared[i]] = c; !math.IsNaN(p) {
			b.note("Stars mark a difference with p < 0.05 (*), 0.01 (**) and 0.001 (***) in a two-sided paired t-test, with Holm's correction for the rows of each column.")
		}
	}
	return comparisons
}

func (b *builder) addDifference(group, name string, m measure) {
	if m.comparisons == nil || b.Delta == "marks" && !b.exact {
		return
	}
	part := func(heading string, cell func(comparison) any) {
		b.add(group, heading, func(row *results.Group) any {
			if c := m.comparisons[m.pick(row)]; c.isBase && !b.exact {
				return tabular.Cell{Text: map[bool]string{true: "–", false: "base"}[b.forPaper()]}
			} else if c.N > 0 {
				return cell(c)
			}
			return nil
		})
	}
	switch {
	case b.exact:
		for _, p := range exactEffect(results.Unknown) {
			part(strings.TrimSpace(name+" "+p.name), func(c comparison) any { return p.cell(results.Effect{Difference: c.Difference}) })
		}
		part(strings.TrimSpace(name+" p"), func(c comparison) any { return bound(c.P) })
		part(strings.TrimSpace(name+" p holm"), func(c comparison) any { return bound(c.corrected) })
	case b.Delta == "mean":
		part("Δ", func(c comparison) any { return tabular.Cell{Value: c.Mean, Text: m.Signed(c.Mean), Mark: c.stars} })
	default:
		part("Δ base", func(c comparison) any {
			return tabular.Cell{Value: c.Mean, Text: strings.TrimSpace(m.Signed(c.Mean) + " " + m.Interval(c.Difference)), Mark: c.stars}
		})
	}
}

// bound is nil where there is no interval.
func bound(v float64) any {
	if math.IsNaN(v) {
		return nil
	}
	return v
}

// addPublished sets the paper's values, and ours less the paper's, beside the column of ours.
func (b *builder) addPublished(m measure) {
	published := func(row *results.Group) any { return row.First().Published[m.name] }
	if b.pivoted() || !b.some(func(row *results.Group) bool { return published(row) != nil }) {
		return
	}
	paper, difference := "published", "minus published"
	if !b.exact {
		paper, difference = "paper", map[bool]string{true: "Δ paper", false: "Δ"}[b.Delta == "mean" && m.comparisons != nil]
		b.notePublished(difference)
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
		if m.Percent {
			return tabular.Cell{Value: value, Text: m.Value(value)}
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

func (b *builder) notePublished(heading string) {
	p := b.sweep.About.Published
	if p == nil || p.Source == "" {
		b.note("%s is ours less the published value.", heading)
	} else {
		b.note("%s is ours less the value published in %s.", heading, strings.TrimSuffix(p.Source, "."))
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
