// Package plot draws a sweep's figures, as PDF, SVG or PNG.
package plot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/sweeps"
)

// Options shape a figure. The zero value suits the sweep.
type Options struct {
	Metrics []string // a panel each, or the Pareto plot's x and y; * stands for any text
	Top     int      // how many configurations, the best first
	LogY    bool

	Panels   string // a parameter: curves and effects get a panel for each of its values
	Baseline string // effects start from its values
	X, Y     Limits // of every panel
	Width    Width  // TwoColumns if zero
	Bare     bool   // with no title and no notes
}

// mostPanels are as many values as a page can show.
const mostPanels = 24

// split gives the trials and the title of each of Panels' values.
func (o Options) split(s *results.Set) (parts []*results.Set, titles []string, err error) {
	if o.Panels == "" {
		return []*results.Set{s}, []string{""}, nil
	}
	parts, err = s.Split(o.Panels, mostPanels)
	return parts, results.Each(parts, func(part *results.Set) string {
		return s.ValuesHeading(part.Trials[0], []string{o.Panels}, s.About.Table.Headings)
	}), err
}

func metricTitle(s *results.Set, metric string) string {
	return results.Heading(s.About.Table.Headings, metric) + s.Direction(metric).Arrow()
}

// Kind is one kind of figure.
type Kind struct {
	Name    string
	Caption string
	Draw    func(context.Context, *results.Set, Options) (*Figure, error)
}

// Illustrator is a workload that has figures of its own.
type Illustrator interface {
	// Figures adds the workload's kinds to the others.
	Figures(kinds []Kind) []Kind
}

// Kinds are all the figures. Draw's error is ErrNothing where the sweep has nothing for one.
func Kinds(workloads sweeps.Workloads) []Kind {
	kinds := []Kind{{"curves", "Learning curves", curves}, {"effects", "Effects", forest}, {"pareto", "Trade-off", Pareto}}
	for _, w := range workloads {
		if illustrator, ok := w.(Illustrator); ok {
			kinds = illustrator.Figures(kinds)
		}
	}
	for i, kind := range kinds {
		kinds[i].Draw = func(ctx context.Context, s *results.Set, o Options) (*Figure, error) {
			f, err := kind.Draw(ctx, s, o)
			if err != nil {
				return nil, err
			}
			return f, f.fit(o)
		}
	}
	return kinds
}

// ErrNothing means that the sweep lacks the results that a figure shows.
var ErrNothing = errors.New("nothing to plot")

// Nothing is ErrNothing with its reason.
func Nothing(why string) error { return usage.Errorf("%w: %s", ErrNothing, why) }

// Leaders gives the best configurations by a metric, in the sweep's order, and starts a figure whose legend names them.
func Leaders(s *results.Set, groups []*results.Group, metric string, o Options) (*Figure, []*results.Group, error) {
	return leaders(s, groups, s.Names(groups), metric, o)
}

func leaders(s *results.Set, groups []*results.Group, named []string, metric string, o Options) (*Figure, []*results.Group, error) {
	names := map[*results.Group]string{}
	for i, name := range named {
		names[groups[i]] = results.Heading(s.About.Table.Headings, name)
	}
	groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return len(g.Counted) == 0 })
	if len(groups) == 0 {
		return nil, nil, Nothing("no trial has reported a value")
	}
	f := &Figure{Title: s.Title()}
	if top := cmp.Or(max(o.Top, 0), len(Palette)); len(groups) > top {
		ranked := slices.Clone(groups)
		if err := s.Sort(ranked, []string{metric}); err != nil {
			return nil, nil, err
		}
		f.Note(fmt.Sprintf("The first %d of %d configurations by %s%s.", top, len(groups), metric, s.Direction(metric).Arrow()))
		groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return !slices.Contains(ranked[:top], g) })
	}
	for i, g := range groups {
		f.legend = append(f.legend, entry{Qualified(names[g], g), lineStyle(i), nil})
		if len(g.Counted) > len(results.Configurations(g.Counted)) {
			f.Note("Bands are one standard deviation over seeds.")
		}
		if len(g.Copies) > 0 {
			f.Note("Seeds that gave the same results are one run, with no band.")
		}
	}
	if len(s.Where) > 0 {
		f.Note(s.Notes()[1])
	}
	return f, groups, nil
}

// Qualified marks a group whose trials are not all done, or ended short of their siblings.
func Qualified(name string, g *results.Group) string {
	if g.Short() > 0 {
		name += " (ended short)"
	}
	if g.Complete() {
		return name
	}
	return name + " (" + g.State() + ")"
}
