package table

import (
	"fmt"
	"slices"
	"strings"

	"ablate/results"
	"ablate/results/stats"
	"ablate/results/store"
	"ablate/results/tabular"
)

// EffectOptions shape the table of effects.
type EffectOptions struct {
	Columns  []string // metrics, in which * stands for any text
	Baseline string   // changes start from its values
	AllPairs bool     // every two values of a factor, not each against the first
	Digits   int
}

// mostEffectMetrics is how many metrics people are shown without asking. Each takes three columns.
const mostEffectMetrics = 3

// Contrasts finds the pairs of every factor, with notes on how to read them.
func Contrasts(s *results.Set, o EffectOptions) (contrasts []results.Contrast, notes []string, err error) {
	var reference *results.Trial
	if o.Baseline != "" {
		trials, err := findBaseline(s, o.Baseline)
		if err != nil {
			return nil, nil, err
		}
		reference = trials[0]
	}
	var unpaired []string
	factors := s.Factors(s.Trials)
	if s.About.Baseline != "" && o.Baseline == "" && !o.AllPairs {
		var axes []string
		contrasts, axes = s.Ablations()
		factors = slices.DeleteFunc(factors, func(factor string) bool { return !slices.Contains(axes, factor) })
	}
	for _, factor := range factors {
		found := s.Contrasts(factor, reference, o.AllPairs)
		if len(found) == 0 {
			unpaired = append(unpaired, factor)
		}
		contrasts = append(contrasts, found...)
	}
	notes = append(notes, fmt.Sprintf("Δ is the mean change over the pairs of finished trials that differ in that factor alone and share a seed. "+
		"Its %g%% confidence interval is over those pairs.", 100*stats.Confidence))
	if len(unpaired) > 0 {
		notes = append(notes, "No such pairs for "+strings.Join(unpaired, ", ")+".")
	}
	if left := slices.DeleteFunc(slices.Clone(s.Trials), func(t *results.Trial) bool { return t.State == store.Done }); len(left) > 0 {
		notes = append(notes, "Left out: "+results.Tally(left)+".")
	}
	return contrasts, slices.Concat(notes, s.Notes(), s.Warnings(), MixedNotes(s)), nil
}

// EffectMetrics are those that were asked for, or else those of the file's table, or else the main ones.
func EffectMetrics(s *results.Set, o EffectOptions, format tabular.Format) ([]string, error) {
	if len(o.Columns) > 0 {
		return s.MatchMetrics(o.Columns)
	}
	metrics, err := s.MatchMetrics(slices.DeleteFunc(slices.Clone(s.About.Table.Columns), func(name string) bool { return !s.IsMetric(name) && !strings.Contains(name, "*") }))
	if err != nil || len(metrics) == 0 { // they may not have been reported yet
		metrics = s.MainMetrics()
	}
	if format.ForPrograms() {
		return metrics, nil
	}
	return metrics[:min(len(metrics), mostEffectMetrics)], nil
}

// Effects makes a row for each change of a factor.
func Effects(s *results.Set, o EffectOptions, format tabular.Format) (*tabular.Table, error) {
	metrics, err := EffectMetrics(s, o, format)
	if err != nil {
		return nil, err
	}
	contrasts, notes, err := Contrasts(s, o)
	if err != nil {
		return nil, err
	}
	out := &tabular.Table{Title: "Effects in " + s.Title(), Columns: tabular.Columns("factor", "from", "to"), Keys: 3, Notes: notes}
	if len(contrasts) == 0 {
		return out, nil
	}
	for _, c := range contrasts {
		out.Add(c.Factor, parameterCell(c.From), parameterCell(c.To))
	}
	add := func(column tabular.Column, cell func(i int) any) {
		out.Columns = append(out.Columns, column)
		for i := range out.Rows {
			out.Rows[i] = append(out.Rows[i], tabular.Of(cell(i)))
		}
	}
	add(tabular.Column{Name: "pairs"}, func(i int) any {
		n := len(contrasts[i].Pairs)
		return tabular.Cell{Value: n, Text: fmt.Sprint(n) + ShortMark(contrasts[i].Short())}
	})
	if format.ForPrograms() && slices.ContainsFunc(contrasts, results.Contrast.Short) {
		add(tabular.Column{Name: "short"}, func(i int) any { return contrasts[i].Short() })
	}
	for _, metric := range metrics {
		direction, style := s.Direction(metric), StyleOf(s, metric, o.Digits)
		effects := results.Each(contrasts, func(c results.Contrast) results.Effect { return c.Effect(metric, direction) })
		group, parts := metric, exactEffect(direction)
		if !format.ForPrograms() {
			group, parts = metric+direction.Arrow(), shownEffect(direction, style)
		}
		for _, part := range parts {
			add(tabular.Column{Group: group, Name: part.name}, func(i int) any {
				if effects[i].N == 0 {
					return nil
				}
				return part.cell(effects[i])
			})
		}
		if slices.ContainsFunc(contrasts, func(c results.Contrast) bool { return publishedEffect(c, metric).N > 0 }) {
			name := map[bool]string{true: "published diff", false: "paper Δ"}[format.ForPrograms()]
			add(tabular.Column{Group: group, Name: name}, func(i int) any {
				if paper := publishedEffect(contrasts[i], metric); paper.N > 0 {
					return tabular.Cell{Value: paper.Mean, Text: style.Signed(paper.Mean)}
				}
				return nil
			})
		}
	}
	if format.ForPrograms() {
		add(tabular.Column{Name: "synthetic"}, func(int) any { return s.Synthetic })
		add(tabular.Column{Name: "at"}, func(int) any { return at(s) })
	}
	out.Notes = slices.Concat(out.Notes, LeftOutNotes(contrasts, metrics), PublishedNotes(s))
	return out, nil
}

// LeftOutNotes count the pairs that each metric's effects do not cover.
func LeftOutNotes(contrasts []results.Contrast, metrics []string) (notes []string) {
	for _, metric := range metrics {
		left, all := 0, 0
		for _, c := range contrasts {
			left, all = left+c.Effect(metric, results.Unknown).LeftOut, all+len(c.Pairs)
		}
		if left > 0 {
			notes = append(notes, fmt.Sprintf("In %d of %d pairs %s is not finite or is missing, and they are left out.", left, all, metric))
		}
	}
	return notes
}

// effectPart is one column of a metric's effect.
type effectPart struct {
	name string
	cell func(results.Effect) any
}

func shownEffect(direction results.Direction, style Style) []effectPart {
	parts := []effectPart{
		{"Δ", func(e results.Effect) any { return tabular.Cell{Value: e.Mean, Text: style.Signed(e.Mean)} }},
		{"interval", func(e results.Effect) any {
			return tabular.Cell{Value: bound(e.Low), Text: style.Interval(e.Difference)}
		}},
	}
	return append(parts, effectPart{map[bool]string{true: "higher", false: "better"}[direction == results.Unknown], func(e results.Effect) any {
		text := fmt.Sprintf("%d/%d", e.Better, e.N)
		if e.LeftOut > 0 {
			text += fmt.Sprintf(" (%d left out)", e.LeftOut)
		}
		return tabular.Cell{Value: e.Better, Text: text}
	}})
}

func exactEffect(direction results.Direction) []effectPart {
	parts := []effectPart{
		{"diff", func(e results.Effect) any { return e.Mean }},
		{"diff low", func(e results.Effect) any { return bound(e.Low) }},
		{"diff high", func(e results.Effect) any { return bound(e.High) }},
		{"pairs", func(e results.Effect) any { return e.N }},
	}
	if direction == results.Unknown {
		return parts
	}
	return append(parts, effectPart{"better", func(e results.Effect) any { return e.Better }})
}

// publishedEffect is the change between the same pairs in the paper.
func publishedEffect(c results.Contrast, metric string) stats.Sample {
	var differences []float64
	for _, p := range c.Pairs {
		from, hasFrom := p.From.Published[metric].(float64)
		to, hasTo := p.To.Published[metric].(float64)
		if hasFrom && hasTo {
			differences = append(differences, to-from)
		}
	}
	return stats.Describe(differences)
}
