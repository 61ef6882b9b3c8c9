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

// findBaseline finds the trials with a label, else with some settings, else the seeds of one trial.
// It looks past the sweep's filters.
func findBaseline(s *results.Set, name string) ([]*results.Trial, error) {
	matching := func(matches func(*results.Trial) bool) []*results.Trial {
		return slices.DeleteFunc(slices.Clone(s.All), func(t *results.Trial) bool { return !matches(t) })
	}
	found := matching(func(t *results.Trial) bool { return t.Label == name })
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

// baselines gives the group that each row is compared with. Where the baseline is
// crossed with axes, that is the one with the row's own values on those axes.
func (b *builder) baselines() (map[*results.Group]*results.Group, error) {
	if b.Baseline == "" {
		return nil, nil
	}
	trials, err := findBaseline(b.sweep, b.Baseline)
	if err != nil {
		return nil, err
	}
	axes := b.sweep.Factors(trials)
	if b.pivoted() { // the rows average over the other axes, so the baseline must too
		shown := map[*results.Trial]bool{}
		for _, t := range b.sweep.Trials {
			shown[t] = true
		}
		trials = slices.DeleteFunc(trials, func(t *results.Trial) bool { return !shown[t] })
		if len(trials) == 0 {
			return nil, usage.Errorf("with --rows, the baseline must be among the trials that --where leaves")
		}
		axes = slices.DeleteFunc(axes, func(axis string) bool { return !names(b.Rows, axis) })
	}
	key := results.KeyOf(axes)
	byKey := map[string]*results.Group{}
	for _, g := range results.GroupBy(trials, key) {
		byKey[key(g.First())] = g
	}
	baselines := map[*results.Group]*results.Group{}
	for _, row := range b.rows {
		baselines[row] = byKey[key(row.First())]
	}
	name, same := b.Baseline, ""
	if isID(trials[0], name) && trials[0].Label != name {
		if name = cmp.Or(trials[0].Label, name); len(b.sweep.Parts()) > 1 {
			name += " in " + trials[0].Sweep
		}
	}
	if len(axes) > 0 {
		same = " at the same " + strings.Join(axes, " and ")
	}
	b.note("Δ base is the difference from %s%s, paired by seed, with its %g%% confidence interval where two seeds or more are done in both.",
		name, same, 100*stats.Confidence)
	return baselines, nil
}

func (b *builder) addDifference(m measure, baselines map[*results.Group]*results.Group) {
	part := func(name string, cell func(d stats.Difference) any) {
		b.add(m.name, name, func(row *results.Group) any {
			base := baselines[row]
			if base == nil {
				return nil
			}
			if slices.Contains(base.Trials, row.First()) && !b.exact {
				return tabular.Cell{Text: "base"}
			}
			if d := row.Minus(base, m.name); d.N > 0 {
				return cell(d)
			}
			return nil
		})
	}
	if !b.exact {
		part("Δ base", func(d stats.Difference) any {
			return tabular.Cell{Value: d.Mean, Text: strings.TrimSpace(m.Signed(d.Mean) + " " + m.Interval(d))}
		})
		return
	}
	for _, p := range exactEffect(results.Unknown) {
		part(p.name, func(d stats.Difference) any { return p.cell(results.Effect{Difference: d}) })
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
