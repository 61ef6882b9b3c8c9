package results

import (
	"cmp"
	"slices"
	"strings"

	"ablate/results/stats"
	"ablate/results/store"
)

// Group is the trials that are summarised together: usually the seeds of one configuration.
type Group struct {
	Trials []*Trial

	// Counted are the trials that the statistics cover: those that are done. If there
	// is none, the group is Provisional and they are those that have values so far.
	Counted     []*Trial
	Provisional bool

	Copies []*Trial // those that would count, but only repeat a counted trial's run
}

// GroupBy groups trials that have the same key, in the order of first appearance.
func GroupBy(trials []*Trial, key func(*Trial) string) []*Group {
	var groups []*Group
	byKey := map[string]*Group{}
	for _, t := range trials {
		k := key(t)
		if byKey[k] == nil {
			byKey[k] = &Group{}
			groups = append(groups, byKey[k])
		}
		byKey[k].Trials = append(byKey[k].Trials, t)
	}
	for _, g := range groups {
		g.count()
		g.setCopiesAside()
	}
	return groups
}

// Configurations groups the trials that differ in their seed alone.
func Configurations(trials []*Trial) []*Group {
	return GroupBy(trials, func(t *Trial) string { return t.Configuration })
}

// Singly makes each trial a group of its own.
func Singly(trials []*Trial) []*Group {
	return GroupBy(trials, func(t *Trial) string { return t.ID + t.Sweep })
}

func (g *Group) count() {
	for i, counts := range []func(*Trial) bool{
		func(t *Trial) bool { return t.State == store.Done },
		func(t *Trial) bool { return t.State != store.Failed && len(t.Metrics) > 0 },
		func(t *Trial) bool { return len(t.Metrics) > 0 },
	} {
		g.Provisional = i > 0
		for _, t := range g.Trials {
			if counts(t) {
				g.Counted = append(g.Counted, t)
			}
		}
		if len(g.Counted) > 0 {
			return
		}
	}
}

// First is the trial that stands for the group's label and parameters.
func (g *Group) First() *Trial { return g.Trials[0] }

// Each gives one property of each item of a list.
func Each[E, T any](items []E, property func(E) T) []T {
	values := make([]T, len(items))
	for i, item := range items {
		values[i] = property(item)
	}
	return values
}

// Seeds lists the trials' seeds.
func Seeds(trials []*Trial) []int64 { return Each(trials, func(t *Trial) int64 { return t.Seed }) }

// IDs lists the trials' ids.
func IDs(trials []*Trial) []string { return Each(trials, func(t *Trial) string { return t.ID }) }

// Complete reports whether every trial is done.
func (g *Group) Complete() bool {
	return !g.Provisional && len(g.Counted)+len(g.Copies) == len(g.Trials)
}

// State is the trials' common state, or else their Tally.
func (g *Group) State() string {
	if slices.ContainsFunc(g.Trials, func(t *Trial) bool { return t.State != g.First().State }) {
		return Tally(g.Trials)
	}
	return string(g.First().State)
}

// Sample summarises a metric over the counted trials. Copies add nothing to its size or spread,
// but they keep their configuration's weight in a mean over several, and have timings of their own.
func (g *Group) Sample(metric string) stats.Sample {
	sample := stats.Describe(valuesOf(g.Counted, metric))
	if len(g.Copies) > 0 {
		if all := valuesOf(slices.Concat(g.Counted, g.Copies), metric); len(all) > 0 && slices.Min(all) != slices.Max(all) {
			sample.Mean = stats.Describe(all).Mean
		}
	}
	return sample
}

func valuesOf(trials []*Trial, metric string) []float64 {
	values := make([]float64, 0, len(trials))
	for _, t := range trials {
		if value, ok := t.Metrics[metric]; ok {
			values = append(values, value)
		}
	}
	return values
}

// Minus is the difference from another group, paired by seed. Where either is nothing but copies, the pairs are one.
func (g *Group) Minus(base *Group, metric string) stats.Difference {
	d := stats.Paired(g.bySeed(metric), base.bySeed(metric))
	if d.N > 1 && (g.copied() || base.copied()) {
		return stats.Interval([]float64{d.Mean})
	}
	return d
}

func (g *Group) copied() bool {
	return len(g.Copies) > 0 && !slices.ContainsFunc(g.Counted, func(t *Trial) bool { return !t.copied })
}

// bySeed gives each seed's mean over the trials that are done.
func (g *Group) bySeed(metric string) map[int64]float64 {
	sums, counts := map[int64]float64{}, map[int64]float64{}
	for _, t := range slices.Concat(g.Counted, g.Copies) {
		if value, ok := t.Metrics[metric]; ok && !g.Provisional {
			sums[t.Seed] += value
			counts[t.Seed]++
		}
	}
	for seed := range sums {
		sums[seed] /= counts[seed]
	}
	return sums
}

// Names tells groups apart in a legend: by label, with the settings in which those of one label differ.
func (s *Set) Names(groups []*Group) []string {
	byLabel := map[string][]*Trial{}
	label := func(g *Group) string {
		if s.About.Labelled {
			return g.First().Label
		}
		return ""
	}
	for _, g := range groups {
		byLabel[label(g)] = append(byLabel[label(g)], g.First())
	}
	factors := map[string][]string{}
	for label, trials := range byLabel {
		factors[label] = s.Factors(trials)
	}
	names := make([]string, len(groups))
	for i, g := range groups {
		t := g.First()
		names[i] = cmp.Or(strings.TrimSpace(label(g)+" "+t.settings(factors[label(g)])), t.Label, t.ShortID())
	}
	return names
}
