package results

import (
	"cmp"
	"slices"

	"ablate/results/stats"
)

// mostLevels is the most values that a factor may have. More are the draws of a search, which do not pair.
const mostLevels = 100

// Contrast is one change of one factor, and the finished trials that differ in that alone.
type Contrast struct {
	Factor   string
	From, To any
	Pairs    []Pair
}

// Pair is two trials with the same seed.
type Pair struct {
	From, To *Trial
	repeats  []Pair // pairs that share a trial with it, or a copy of one: all are then one sample
}

// difference is To less From, unless one of them lacks the metric.
func (p Pair) difference(metric string) (d float64, ok bool) {
	from, hasFrom := p.From.Metrics[metric]
	to, hasTo := p.To.Metrics[metric]
	d, n := to-from, 1.0
	for _, repeat := range p.repeats {
		if other, ok := repeat.difference(metric); ok {
			n++
			d += (other - d) / n
		}
	}
	return d, hasFrom && hasTo
}

// Short reports whether a trial of the pairs ended short of its siblings.
func (c Contrast) Short() bool {
	return c.has(func(p Pair) bool { return p.From.ShortOf > 0 || p.To.ShortOf > 0 })
}

func (c Contrast) has(holds func(Pair) bool) bool {
	return slices.ContainsFunc(c.Pairs, func(p Pair) bool { return holds(p) || slices.ContainsFunc(p.repeats, holds) })
}

// Effect is what a change does to a metric.
type Effect struct {
	stats.Difference
	Better  int    // the pairs in which it improves, or rises if it has no direction
	LeftOut int    // the pairs with a value that is missing or not finite
	Verdict string // better or worse; higher or lower if the metric has no direction; too close to call; untested
}

func verdict(d stats.Difference, direction Direction) string {
	switch gain := float64(direction) * d.Mean; {
	case d.N < 2:
		return "untested"
	case !d.Clear():
		return "too close to call"
	case gain > 0:
		return "better"
	case gain < 0:
		return "worse"
	case d.Mean > 0:
		return "higher"
	}
	return "lower"
}

// Effect is the mean over the pairs of To less From.
func (c Contrast) Effect(metric string, direction Direction) Effect {
	var e Effect
	var differences []float64
	for _, p := range c.Pairs {
		switch d, ok := p.difference(metric); {
		case !ok || !stats.Finite(d):
			e.LeftOut++
		default:
			differences = append(differences, d)
			if float64(cmp.Or(direction, Higher))*d > 0 {
				e.Better++
			}
		}
	}
	e.Difference = stats.Interval(differences)
	e.Verdict = verdict(e.Difference, direction)
	return e
}

// Contrasts finds the pairs for a factor. Each configuration is compared with the partner
// whose value comes first: reference's, if it is not nil, and then as the sweep has them.
// With every set, it is compared with all partners.
func (s *Set) Contrasts(factor string, reference *Trial, every bool) []Contrast {
	groups := Configurations(s.Trials)
	var levels []any
	ranks := map[*Group]int{} // places in levels
	if reference != nil {
		levels = append(levels, reference.Params[factor])
	}
	for _, g := range groups {
		level := g.First().Params[factor]
		if !slices.Contains(levels, level) {
			if levels = append(levels, level); len(levels) > mostLevels {
				return nil
			}
		}
		ranks[g] = slices.Index(levels, level)
	}
	groups = slices.DeleteFunc(groups, func(g *Group) bool { return g.Provisional })
	pairs := map[[2]int][]Pair{}
	buckets, loose := s.buckets(groups, factor)
	for _, bucket := range buckets {
		slices.SortStableFunc(bucket, func(a, b *Group) int { return ranks[a] - ranks[b] })
		for i, to := range bucket {
			limit := ranks[to] - 1 // the last rank that a partner may have
			for _, from := range bucket[:i] {
				if ranks[from] > limit {
					break
				}
				if s.paired(from, to, bucket, factor, loose) {
					change := [2]int{ranks[from], ranks[to]}
					pairs[change] = append(pairs[change], pairBySeed(from, to)...)
					if !every {
						limit = ranks[from]
					}
				}
			}
		}
	}
	var contrasts []Contrast
	for i, from := range levels {
		for j, to := range levels {
			if found := pairs[[2]int{i, j}]; len(found) > 0 {
				contrasts = append(contrasts, Contrast{factor, from, to, independent(found)})
			}
		}
	}
	return contrasts
}

// independent joins the pairs that share a trial, as when a parameter applies on one side only and has several values there.
func independent(pairs []Pair) (joined []Pair) {
	holder := map[*Trial]*Pair{}
	joined = make([]Pair, 0, len(pairs))
	for _, p := range pairs {
		first := cmp.Or(holder[p.From], holder[p.To])
		if first == nil {
			joined = append(joined, p)
			first = &joined[len(joined)-1]
		} else {
			first.repeats = slices.Concat(first.repeats, []Pair{{From: p.From, To: p.To}}, p.repeats)
		}
		holder[p.From], holder[p.To] = first, first
	}
	return joined
}

// buckets gathers the groups that agree on all other factors, except the loose ones.
// A loose factor's value may only follow from another's, so it has to be checked pair by pair.
func (s *Set) buckets(groups []*Group, factor string) (buckets [][]*Group, loose []string) {
	var firm []string
	for _, name := range s.Factors(s.Trials) {
		lacks := func(g *Group) bool { return g.First().Params[name] == nil }
		switch {
		case name == factor:
		case name == s.Conventions.Dependent || s.Conventions.Unused != nil && slices.ContainsFunc(groups, lacks):
			loose = append(loose, name)
		default:
			firm = append(firm, name)
		}
	}
	index, keyOf := map[string]int{}, KeyOf(firm)
	for _, g := range groups {
		key := keyOf(g.First())
		if _, ok := index[key]; !ok {
			index[key], buckets = len(buckets), append(buckets, nil)
		}
		buckets[index[key]] = append(buckets[index[key]], g)
	}
	return buckets, loose
}

// paired reports whether two of a bucket's groups differ in the factor alone. They may differ in the dependent
// parameter if each has its default, unless one of them has a closer partner, which shares its very value.
func (s *Set) paired(a, b *Group, bucket []*Group, factor string, loose []string) bool {
	alone := func(a, b *Group) bool {
		pair := []*Trial{a.First(), b.First()}
		return s.Varies(pair, factor) && !slices.ContainsFunc(loose, func(name string) bool { return s.Varies(pair, name) })
	}
	same := func(a, b *Group, name string) bool { return a.First().Params[name] == b.First().Params[name] }
	dependent := s.Conventions.Dependent
	return alone(a, b) && (factor == dependent || same(a, b, dependent) || !slices.ContainsFunc(bucket, func(c *Group) bool {
		return same(c, a, dependent) && same(c, b, factor) && alone(a, c) || same(c, b, dependent) && same(c, a, factor) && alone(b, c)
	}))
}

func pairBySeed(from, to *Group) []Pair {
	var pairs []Pair
	partners := slices.Concat(to.Counted, to.Copies)
	for _, a := range slices.Concat(from.Counted, from.Copies) {
		if i := slices.IndexFunc(partners, func(b *Trial) bool { return b.Seed == a.Seed }); i >= 0 {
			pairs = append(pairs, Pair{From: a, To: partners[i]})
		}
	}
	if len(pairs) > 1 && (from.copied() || to.copied()) {
		pairs[0].repeats, pairs = pairs[1:], pairs[:1]
	}
	return pairs
}
