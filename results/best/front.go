package best

import (
	"fmt"
	"io"
	"strings"

	"ablate/internal/spelling"
	"ablate/results"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/file"
)

// Front is the ranked configurations that no other beats in every objective.
type Front struct {
	*Ranking
	Groups []*results.Group
}

// Front is the Pareto front of the sweep's objectives.
func (r *Ranking) Front() (*Front, error) {
	for _, metric := range r.Sweep.Objectives() {
		if err := r.Sweep.CheckMetric(metric); err != nil {
			return nil, err
		}
	}
	f := &Front{r, r.Sweep.Front(r.ranked, r.Sweep.Objectives())}
	if len(f.Groups) == 0 {
		return nil, fmt.Errorf("no trial of %s has finished with a finite value of each of %s", r.Sweep.Name, strings.Join(r.Sweep.Objectives(), ", "))
	}
	return f, nil
}

// Doubts are the sentences that qualify the front.
func (f *Front) Doubts() []string { return f.sweepDoubts() }

// WriteSweep writes a sweep file with a row for each point of the front, and their values in its opening comment.
func (f *Front) WriteSweep(w io.Writer, sweep *sweeps.Sweep) error {
	s, rows := f.Sweep, rowsOf(f.Groups)
	goals := results.Each(s.Objectives(), func(metric string) string { return metric + s.Direction(metric).Arrow() })
	lines := []string{fmt.Sprintf("The Pareto front of %s by %s: %s of %d", s.Title(), strings.Join(goals, ", "),
		spelling.Counted(len(rows), "configuration"), len(f.ranked))}
	for i, g := range f.Groups {
		values := results.Each(s.Objectives(), func(metric string) string { return fmt.Sprintf("%-11.5g", g.Sample(metric).Mean) })
		lines, rows[i].Seeds = append(lines, "  "+strings.Join(values, " ")+" "+rows[i].Label), results.Seeds(g.Trials)
	}
	lines = append(append(lines, "For one winner, name a --metric, and limit the others with --where."), f.Doubts()...)
	body, err := file.Several(sweep, s.Name+"-best", "", rows)
	if err != nil {
		return err
	}
	return f.write(w, sweep, lines, body)
}

// WriteJSON writes the front, with each point's mean in every objective.
func (f *Front) WriteJSON(w io.Writer) error {
	type point struct {
		entry
		Means map[string]float64 `json:"means"`
	}
	return tabular.WriteJSON(w, struct {
		Metrics []string `json:"metrics"`
		Front   []point  `json:"front"`
	}{f.Sweep.Objectives(), results.Each(f.Groups, func(g *results.Group) point {
		p := point{*f.entry(g), map[string]float64{}}
		for _, metric := range f.Sweep.Objectives() {
			p.Means[metric] = g.Sample(metric).Mean
		}
		return p
	})})
}
