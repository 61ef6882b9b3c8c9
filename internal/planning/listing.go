package planning

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/plan"
)

// shownTrials is the most that people are shown.
const shownTrials = 200

// Listing is a plan with the state of its trials.
type Listing struct {
	Plan   *plan.Plan
	states map[string]store.State   // by id; a trial that is not there is queued
	saved  map[string][]store.Saved // by lineage
}

func (l Listing) trials() []sweeps.Trial { return slices.Concat(l.Plan.Trials, l.Plan.Preview) }

func (l Listing) state(t sweeps.Trial) store.State { return cmp.Or(l.states[t.ID], store.Queued) }

// Refusal is why run would not take the plan as it is, or nil.
func (l Listing) Refusal() error { return errors.Join(l.Plan.Sweep.Setup.Runnable(), l.Plan.Dropped()) }

// Write lists the trials, with a column for each parameter that varies.
func (l Listing) Write(w io.Writer, format tabular.Format, notes ...string) error {
	trials, s := l.trials(), l.Plan.Sweep
	if format == tabular.JSON {
		return l.writeJSON(w, trials)
	}
	g := tabular.Table{Title: s.Name, Keys: 1}
	if l.Plan.Data != nil {
		g.Title += " (" + l.Plan.Data.Describe() + ")"
	}
	stepped := trials[0].Steps > 0
	seeded := slices.ContainsFunc(trials, func(t sweeps.Trial) bool { return t.Seed != trials[0].Seed })
	if !format.ForPrograms() && len(trials) > shownTrials {
		g.Notes = append(g.Notes, fmt.Sprintf("These are the first %d trials; --format csv or json lists all.", shownTrials))
		trials = trials[:shownTrials]
	}
	names := slices.DeleteFunc(slices.Clone(s.Parameters), func(name string) bool { return name == "seed" })
	if !format.ForPrograms() {
		var fixed string
		if names, fixed = splitFixed(s, names); fixed != "" {
			g.Notes = append(g.Notes, "Fixed: "+fixed)
		}
	}
	g.Notes = append(g.Notes, notes...)

	layout := func(id, label any, values []any, seed, steps, state any) []any {
		return slices.Concat([]any{id}, optional(s.Labelled, label), values, optional(seeded, seed), optional(stepped, steps), []any{state})
	}
	values := make([]any, len(names))
	for i, name := range names {
		if values[i] = name; slices.Contains([]string{"trial", "label", "steps", "state"}, name) {
			values[i] = "params." + name // as in tables, since programs find columns by name
		}
	}
	for _, heading := range layout("trial", "label", values, "seed", "steps", "state") {
		g.Columns = append(g.Columns, tabular.Column{Name: heading.(string)})
	}
	implied := s.Workload.Conventions().Implied
	for _, t := range trials {
		all := map[string]any{}
		maps.Copy(all, implied)
		maps.Copy(all, sweeps.Flatten(t.Params))
		for i, name := range names {
			values[i] = cell(all, name)
		}
		g.Add(layout(tabular.Cell{Value: t.ID, Text: t.ID[:8]}, t.Label, values, t.Seed, t.Steps, string(l.state(t)))...)
	}
	return g.Write(w, format)
}

func optional(present bool, value any) []any {
	if !present {
		return nil
	}
	return []any{value}
}

func cell(values map[string]any, name string) tabular.Cell {
	value, present := values[name]
	switch v := value.(type) {
	case nil:
		if present {
			return tabular.Cell{Text: "none"}
		}
	case float64:
		return tabular.Cell{Value: v, Text: strconv.FormatFloat(v, 'g', 6, 64)}
	}
	c := tabular.Of(value)
	c.Text = sweeps.Abridge(c.String())
	return c
}

// splitFixed gives the names that vary within the sweep, and as name=value the others.
func splitFixed(s *sweeps.Sweep, names []string) (varying []string, fixed string) {
	var settings []string
	for _, name := range names {
		if values := s.Values(name); len(values) == 1 {
			settings = append(settings, name+"="+sweeps.Abridge(values[0]))
		} else {
			varying = append(varying, name)
		}
	}
	return varying, strings.Join(settings, " ")
}

// writeJSON copies each trial's parameters as they are, which is what keeps a large plan quick.
func (l Listing) writeJSON(w io.Writer, trials []sweeps.Trial) error {
	out := bufio.NewWriterSize(w, 1<<16)
	var line []byte
	opening := "[\n"
	for _, t := range trials {
		entries := literal.Map{
			{Key: "id", Value: t.ID}, {Key: "label", Value: t.Label}, {Key: "seed", Value: t.Seed},
			{Key: "steps", Value: int64(t.Steps)}, {Key: "state", Value: string(l.state(t))},
		}
		line = literal.AppendJSON(append(line[:0], opening...), entries)
		line = append(append(append(line[:len(line)-1], `,"params":`...), t.Params...), '}')
		if _, err := out.Write(line); err != nil {
			return err
		}
		opening = ",\n"
	}
	if _, err := out.WriteString("\n]\n"); err != nil {
		return err
	}
	return out.Flush()
}
