package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ablate/results/store"
)

// VoidMark follows a value from a trial that ran to its end and is no result.
const VoidMark = "‡"

func (s *Set) markVoid() {
	for _, t := range s.Trials {
		if s.Conventions.Void != nil && t.State == store.Done {
			t.Void = s.Conventions.Void(t.Step, t.Metrics)
		}
	}
}

// Void counts the counted trials that are no result. A group with any is not ranked.
func (g *Group) Void() (n int) {
	for _, t := range g.Counted {
		if t.Void != "" {
			n++
		}
	}
	return n
}

// Marks is what follows a group's values.
func (g *Group) Marks() string {
	return strings.Repeat(ShortMark, min(g.Short(), 1)) + strings.Repeat(VoidMark, min(g.Void(), 1))
}

func (s *Set) voidWarning() []string {
	const most = 5
	ids := map[string][]string{}
	for _, t := range s.Trials {
		if t.Void != "" {
			ids[t.Void] = append(ids[t.Void], t.ShortID())
		}
	}
	var warnings []string
	for _, why := range slices.Sorted(maps.Keys(ids)) {
		list := ids[why]
		if len(list) > most {
			list = append(list[:most], fmt.Sprintf("and %d more", len(list)-most))
		}
		warnings = append(warnings, fmt.Sprintf("%s marks a trial that %s, and is not ranked: %s.", VoidMark, why, strings.Join(list, ", ")))
	}
	return warnings
}
