package results

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ablate/results/store"
	"ablate/results/tabular"
)

// ShortMark follows a value from a trial that ended short of its siblings.
const ShortMark = "†"

// These find the parameters that usually set a trial's length, and those that let a program end it.
const (
	lengthPattern = `(?i)epoch|step|(^|[^r])iter|batch|(^|[^a-z])(bsz?|its?)($|[^a-z])|round|episode|generation|estimator|budget|duration|` +
		`samples|tokens|data|subset|frac|fold|accum|every|interval|freq|gpus|devices`
	patiencePattern = `(?i)patience|early.?stop`
)

// markShort finds the trials that were done at an earlier step than their siblings, as when a signal that ablate did not see
// ended the program with status 0. Where many did, the program stops early by itself.
func (s *Set) markShort() {
	done := slices.DeleteFunc(slices.Clone(s.All), func(t *Trial) bool { return t.State != store.Done })
	if !s.Conventions.MayEndShort || !slices.ContainsFunc(done, func(t *Trial) bool { return t.Step != done[0].Step }) {
		return
	}
	named := func(pattern string) []string {
		matcher := regexp.MustCompile(pattern)
		return slices.DeleteFunc(s.Parameters(), func(name string) bool { return !matcher.MatchString(name) })
	}
	patience := named(patiencePattern)
	done = slices.DeleteFunc(done, func(t *Trial) bool {
		return slices.ContainsFunc(patience, func(name string) bool {
			return !slices.Contains([]string{"", "0", "-1", "false", "null"}, tabular.Plain(t.Params[name]))
		})
	})
	factors := s.Factors(done)
	compared, odd, short := 0, 0, map[*Trial]int64{}
	for _, siblings := range GroupBy(done, KeyOf(named(lengthPattern))) {
		if len(siblings.Trials) == 1 {
			continue
		}
		compared += len(siblings.Trials)
		for t, full := range fullLengths(siblings.Trials, factors) {
			if full != t.Step {
				odd++
			}
			if full > t.Step {
				short[t] = full
			}
		}
	}
	if odd == 1 || 3*odd <= compared {
		for t, full := range short {
			t.ShortOf = full
		}
	}
}

// fullLengths gives the step at which each trial should have ended, or -1 if its siblings do not say.
// Trials are compared in sets: all of them, those of one configuration, and those that share a factor's value.
// A set's longest length counts if more than one trial reached it, and each trial is held to the least that counts in its sets.
// A trial that ended at a step equal to one of its factors, such as steps=500, is taken to be complete.
func fullLengths(trials []*Trial, factors []string) map[*Trial]int64 {
	full := make(map[*Trial]int64, len(trials))
	for _, t := range trials {
		full[t] = -1
		if slices.ContainsFunc(factors, func(name string) bool { return t.Params[name] == float64(t.Step) }) {
			full[t] = t.Step
		}
	}
	sets := append(Configurations(trials), &Group{Trials: trials})
	for _, factor := range factors {
		sets = append(sets, GroupBy(trials, KeyOf([]string{factor}))...)
	}
	twoSeeds := len(trials) == 2 && trials[0].Configuration == trials[1].Configuration // they have no third to ask
	for _, set := range sets {
		longest, reached := int64(-1), map[int64]int{}
		for _, t := range set.Trials {
			longest = max(longest, t.Step)
			reached[t.Step]++
		}
		for _, t := range set.Trials {
			if (reached[longest] > 1 || twoSeeds) && (full[t] < 0 || longest < full[t]) {
				full[t] = longest
			}
		}
	}
	return full
}

// Short counts the counted trials that ended short of their siblings.
func (g *Group) Short() (n int) {
	for _, t := range g.Counted {
		if t.ShortOf > 0 {
			n++
		}
	}
	return n
}

// Shortfall says where a trial ended short of its siblings. It is empty for any other.
func (t *Trial) Shortfall() string {
	if t.ShortOf == 0 {
		return ""
	}
	return fmt.Sprintf("ended at step %d of %d", t.Step, t.ShortOf)
}

func (s *Set) shortWarning() []string {
	const most = 5
	var parts []string
	for _, t := range s.Trials {
		if t.ShortOf > 0 {
			parts = append(parts, "trial "+t.ShortID()+" "+t.Shortfall())
		}
	}
	if len(parts) == 0 {
		return nil
	}
	if len(parts) > most {
		parts = append(parts[:most], fmt.Sprintf("and %d more", len(parts)-most))
	}
	return []string{ShortMark + " marks a trial that ended short of its siblings, with status 0: " + strings.Join(parts, ", ") +
		". If it was cut off, `ablate retry TRIAL --fresh` runs it again."}
}
