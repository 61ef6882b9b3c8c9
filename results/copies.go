package results

import (
	"fmt"
	"slices"
	"strings"

	"ablate/results/store"
)

// markCopies finds the configurations whose seeds all gave the same results, and so are copies of one run.
// It ignores filters, which could hide the one seed that differs.
func (s *Set) markCopies() {
	for _, g := range Configurations(s.All) {
		if agree(g.Counted...) {
			for _, t := range g.Counted {
				t.copied = true
			}
		}
	}
}

func agree(trials ...*Trial) bool {
	return store.Agree(Each(trials, func(t *Trial) store.Digest { return t.Digest })...)
}

// setCopiesAside leaves one of each configuration's copies among the counted trials.
func (g *Group) setCopiesAside() {
	seen := map[string]bool{}
	g.Counted = slices.DeleteFunc(g.Counted, func(t *Trial) bool {
		if t.copied && seen[t.Configuration] {
			g.Copies = append(g.Copies, t)
			return true
		}
		if t.copied {
			seen[t.Configuration] = true
		}
		return false
	})
}

// Warnings say where the trials are not what they seem.
func (s *Set) Warnings() []string {
	return slices.Concat(s.copiesWarning(), s.idleWarning(), s.shortWarning(), s.voidWarning())
}

func (s *Set) copiesWarning() []string {
	copied := map[string]bool{}
	var one *Trial
	for _, t := range s.Trials {
		if t.copied {
			copied[t.Configuration], one = true, t
		}
	}
	if one == nil {
		return nil
	}
	which := fmt.Sprintf("In each of %d configurations, all seeds", len(copied))
	if len(copied) == 1 {
		which = strings.TrimSuffix("All seeds of "+one.Label, " of ")
	}
	warning := which + " gave the same results, so they count as one sample, with no interval."
	return []string{strings.TrimSpace(warning + " " + s.Conventions.SeedAdvice)}
}

func (s *Set) idleWarning() []string {
	idle := s.idleFactors()
	if len(idle) == 0 {
		return nil
	}
	return []string{"Changing " + strings.Join(idle, " or ") + " changes nothing: the trials agree at every point, timings aside."}
}

// idleFactors are the parameters that made no difference to any pair of trials.
func (s *Set) idleFactors() []string {
	done := slices.DeleteFunc(slices.Clone(s.Trials), func(t *Trial) bool { return t.State != store.Done })
	configurations, tied := map[store.Digest]string{}, false
	for _, t := range done {
		other, seen := configurations[t.Digest]
		tied = tied || seen && t.Digest != "" && other != t.Configuration
		configurations[t.Digest] = t.Configuration
	}
	if !tied { // as in most sweeps, which need not be paired then
		return nil
	}
	seeds := GroupBy(done, func(t *Trial) string { return fmt.Sprint(t.Seed) })
	if !slices.ContainsFunc(seeds, func(g *Group) bool { return !agree(g.Trials...) }) { // a search has no pairs
		return s.Factors(done)
	}
	if s.Method == "bayes" { // its pairs lie at the best point, where a weight of 0 may switch another parameter off
		return nil
	}
	return slices.DeleteFunc(s.Factors(done), func(factor string) bool {
		contrasts := s.Contrasts(factor, nil, false)
		return len(contrasts) == 0 || slices.ContainsFunc(contrasts, func(c Contrast) bool {
			return c.has(func(p Pair) bool { return !agree(p.From, p.To) })
		})
	})
}
