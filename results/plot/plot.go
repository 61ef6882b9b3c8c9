// Package plot draws a sweep's figures, as SVG or PNG.
package plot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results"
)

// Options shape a figure. The zero value suits the sweep.
type Options struct {
	Metrics []string // a panel each, or the Pareto plot's x and y; * stands for any text
	Top     int      // how many configurations, the best first
	LogY    bool
}

// Kind is one kind of figure.
type Kind struct {
	Name    string
	Caption string
	Draw    func(context.Context, *results.Set, Options) (*Figure, error)
}

// Kinds are all the figures. Draw's error is ErrNothing where the sweep has nothing for one.
var Kinds = []Kind{
	{"curves", "Learning curves", curves},
	{"curricula", "Curricula", curricula},
	{"pareto", "Trade-off", pareto},
	{"robustness", "Robustness", robustness},
	{"example", "An example", example},
}

// ErrNothing means that the sweep lacks the results that a figure shows.
var ErrNothing = errors.New("nothing to plot")

func nothing(why string) error { return usage.Errorf("%w: %s", ErrNothing, why) }

// Find finds a kind by its name.
func Find(name string) (Kind, error) {
	var names []string
	for _, kind := range Kinds {
		if kind.Name == name {
			return kind, nil
		}
		names = append(names, kind.Name)
	}
	return Kind{}, usage.Errorf("the kind of plot is %s, not %q", spelling.Or(names), name)
}

// leaders gives the best configurations by a metric, in the sweep's order, and starts a figure whose legend names them.
func leaders(s *results.Set, groups []*results.Group, metric string, o Options) (*Figure, []*results.Group, error) {
	groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return len(g.Counted) == 0 })
	if len(groups) == 0 {
		return nil, nil, nothing("no trial has reported a value")
	}
	f := &Figure{title: s.Title()}
	names := map[*results.Group]string{}
	for i, name := range s.Names(groups) {
		names[groups[i]] = name
	}
	if top := cmp.Or(max(o.Top, 0), len(palette)); len(groups) > top {
		ranked := slices.Clone(groups)
		if err := s.Sort(ranked, []string{metric}); err != nil {
			return nil, nil, err
		}
		f.note(fmt.Sprintf("The first %d of %d configurations by %s%s.", top, len(groups), metric, s.Direction(metric).Arrow()))
		groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return !slices.Contains(ranked[:top], g) })
	}
	for i, g := range groups {
		f.legend = append(f.legend, entry{qualified(names[g], g), lineStyle(i), nil})
		if len(g.Counted) > 1 {
			f.note("Bands are one standard deviation over seeds.")
		}
		if len(g.Copies) > 0 {
			f.note("Seeds that gave the same results are one run, with no band.")
		}
	}
	if len(s.Where) > 0 {
		f.note(s.Notes()[1])
	}
	return f, groups, nil
}

// qualified marks a group whose trials are not all done, or ended short of their siblings.
func qualified(name string, g *results.Group) string {
	if g.Short() > 0 {
		name += " (ended short)"
	}
	if g.Complete() {
		return name
	}
	return name + " (" + g.State() + ")"
}
