package best

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"ablate/results"
	"ablate/results/table"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/file"
)

// WriteSweep writes a sweep file that runs the winner again, with the ranking in its opening comment.
// sweep is the one that was ranked.
func (r *Ranking) WriteSweep(w io.Writer, sweep *sweeps.Sweep) error {
	lines := []string{fmt.Sprintf("The best of %s by %s%s", r.Sweep.Title(), r.Metric, r.Sweep.Direction(r.Metric).Arrow())}
	lines = append(lines, "  winner:    "+r.describe(r.Winner))
	if r.RunnerUp != nil {
		lines = append(lines, "  runner-up: "+r.describe(r.RunnerUp))
	}
	if r.Verdict == Clear {
		lines = append(lines, "The lead is clear: "+r.interval()+".")
	}
	lines = append(append(lines, r.Doubts()...), r.Sweep.Notes()...)
	if len(r.Unranked) > 0 {
		lines = append(lines, "Trials not ranked: "+results.Tally(r.Unranked)+".")
	}
	if sweep.Setup.Workdir() == sweep.Dir {
		lines = append(lines, "Save this file in "+sweep.Dir+", the program's working directory.")
	}
	var seeds []int64
	for _, t := range r.Winner.Trials {
		seeds = append(seeds, t.Seed)
	}
	body, err := file.Single(sweep, r.Sweep.Name+"-best", r.Winner.First().RawParams, seeds)
	if err != nil {
		return err
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("# " + tabular.Visible(line) + "\n")
	}
	_, err = io.WriteString(w, text.String()+body)
	return err
}

func (r *Ranking) describe(g *results.Group) string {
	sample := g.Sample(r.Metric)
	value := fmt.Sprintf("%.5g", sample.Mean) + table.ShortMark(g.Short() > 0)
	if sample.N > 1 {
		value += fmt.Sprintf(" ± %.2g over %d seeds", sample.SD, sample.N)
	}
	return fmt.Sprintf("%s, %s (trial %s)", value, g.First().Label, g.Counted[0].ShortID())
}

type entry struct {
	ID     string          `json:"id"` // of its first seed that is done
	Label  string          `json:"label"`
	Params json.RawMessage `json:"params"`
	Mean   float64         `json:"mean"`
	SD     *float64        `json:"sd"`
	Seeds  []int64         `json:"seeds"`
	Trials []string        `json:"trials"`
	Copies int             `json:"copies,omitempty"` // further seeds that only repeat its run
	Short  int             `json:"short,omitempty"`  // of its trials, those that ended short of their siblings
}

func (r *Ranking) entry(g *results.Group) *entry {
	if g == nil {
		return nil
	}
	sample, first := g.Sample(r.Metric), g.Counted[0]
	e := &entry{ID: first.ID, Label: first.Label, Params: first.RawParams, Mean: sample.Mean, Copies: len(g.Copies), Short: g.Short()}
	if sample.N > 1 {
		e.SD = &sample.SD
	}
	e.Seeds, e.Trials = results.Seeds(g.Counted), results.IDs(g.Counted)
	return e
}

// WriteJSON writes the winner, with the runner-up and the verdict.
func (r *Ranking) WriteJSON(w io.Writer) error {
	var lead map[string]tabular.Float
	if r.Lead.N >= 2 {
		lead = map[string]tabular.Float{"mean": tabular.Float(r.Lead.Mean), "low": tabular.Float(r.Lead.Low), "high": tabular.Float(r.Lead.High)}
	}
	return tabular.WriteJSON(w, struct {
		entry
		Metric   string                   `json:"metric"`
		Verdict  Verdict                  `json:"verdict"`
		Lead     map[string]tabular.Float `json:"lead"`
		RunnerUp *entry                   `json:"runner_up"`
	}{*r.entry(r.Winner), r.Metric, r.Verdict, lead, r.entry(r.RunnerUp)})
}
