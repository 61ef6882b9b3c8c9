// Package best picks a sweep's winner, and says how sure that choice is.
package best

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/stats"
	"ablate/results/store"
	"ablate/results/table"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/file"
)

// Verdict is how the winner stands against the runner-up.
type Verdict string

const (
	Clear    Verdict = "clear"
	TooClose Verdict = "too close to call"
	Untested Verdict = "untested" // the two share fewer than two seeds, or those of one are copies
	Alone    Verdict = "alone"    // there is no runner-up
)

// Ranking is the two configurations with the best mean over their seeds.
type Ranking struct {
	Sweep            *results.Set
	Metric           string
	Winner, RunnerUp *results.Group
	Lead             stats.Difference // the winner's value minus the runner-up's, paired by seed
	Verdict          Verdict
	Unranked         []*results.Trial // of the configurations that did not compete
	Confirmation     *Confirmation    // if the ranking is by fresh seeds

	ranked       []*results.Group // the best first
	infeasible   int              // configurations
	otherSummary []string
}

// Rank compares the configurations whose every seed is done with a finite value, so that none wins
// by one lucky seed. If there is no such configuration, it compares those with at least one seed done.
func Rank(s *results.Set, metric string) (*Ranking, error) {
	r := &Ranking{Sweep: s, Metric: cmp.Or(metric, s.Metric)}
	if r.Metric == "" {
		if len(s.Metrics) != 1 {
			return nil, usage.Errorf("%s names no metric: choose one with --metric", s.Name)
		}
		r.Metric = s.Metrics[0]
	}
	if metric != "" {
		if err := s.CheckMetric(metric); err != nil {
			return nil, err
		}
	}
	if err := s.CheckDirection(r.Metric); err != nil {
		return nil, err
	}
	for _, c := range s.About.Constraints {
		if err := s.CheckMetric(c.Metric); err != nil {
			return nil, fmt.Errorf("the constraint %s: %w", c, err)
		}
	}
	all := results.Configurations(s.Trials)
	scored := func(g *results.Group) bool {
		return !g.Provisional && g.Void() == 0 && stats.Finite(g.Sample(r.Metric).Mean)
	}
	anyComplete := slices.ContainsFunc(all, func(g *results.Group) bool { return g.Complete() && scored(g) })
	var groups []*results.Group
	for _, g := range all {
		if scored(g) && (g.Complete() || !anyComplete) {
			groups = append(groups, g)
		} else {
			r.Unranked = append(r.Unranked, g.Trials...)
		}
	}
	if len(groups) == 0 && slices.ContainsFunc(all, func(g *results.Group) bool { return g.Void() > 0 }) {
		return nil, fmt.Errorf("%s has no result to rank. %s", s.Name, strings.Join(s.Warnings(), " "))
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("no trial of %s has finished with a finite %s (%s)", s.Name, r.Metric, cmp.Or(results.Tally(s.Trials), "none matches"))
	}
	finished := len(groups)
	if groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return !s.Feasible(g) }); len(groups) == 0 {
		return nil, fmt.Errorf("no finished configuration of %s meets %s", s.Name, s.Constraints())
	}
	r.ranked, r.infeasible = groups, finished-len(groups)
	if err := s.Sort(groups, []string{r.Metric}); err != nil {
		return nil, err
	}
	if r.Winner, r.Verdict = groups[0], Alone; len(groups) > 1 {
		r.RunnerUp = groups[1]
		r.judge()
	}
	return r, nil
}

func (r *Ranking) judge() {
	r.Lead = r.Winner.Minus(r.RunnerUp, r.Metric)
	better := float64(r.Sweep.Direction(r.Metric))
	switch {
	case r.Winner.Sample(r.Metric).Mean == r.RunnerUp.Sample(r.Metric).Mean:
		r.Verdict = TooClose
	case r.Lead.N < 2:
		r.Verdict = Untested
	case r.Lead.Clear() && r.Lead.Mean*better > 0:
		r.Verdict = Clear
	default:
		r.Verdict = TooClose
	}
}

// Doubts are the sentences that qualify the choice.
func (r *Ranking) Doubts() (doubts []string) {
	switch {
	case r.Verdict == TooClose && r.Confirmation != nil:
		doubts = append(doubts, fmt.Sprintf("The budget is spent, and %d candidates are still too close to call: the runner-up's difference is %s. A larger --budget goes on from here.",
			r.Confirmation.Left, r.interval()))
	case r.Verdict == TooClose && r.Lead.N >= 2:
		doubts = append(doubts, "The runner-up is too close to call: the difference is "+r.interval()+".")
	case r.Verdict == TooClose:
		doubts = append(doubts, "The runner-up is too close to call: the two are equal.")
	case r.Verdict == Untested && len(r.Winner.Copies)+len(r.RunnerUp.Copies) > 0:
		doubts = append(doubts, "Copies of one run cannot show whether the lead is real or chance.")
	case r.Verdict == Untested:
		doubts = append(doubts, "One seed cannot show whether the lead is real or chance. To find out, add --confirm, or run the sweep with "+r.moreSeeds()+".")
	}
	if !r.Winner.Complete() {
		doubts = append(doubts, "Not all of the winner's seeds are done: "+r.Winner.State()+".")
	}
	return slices.Concat(doubts, r.otherSummary, r.olderCode(), r.sweepDoubts())
}

func (r *Ranking) sweepDoubts() (doubts []string) {
	if slices.ContainsFunc(r.Sweep.Trials, func(t *results.Trial) bool { return t.State == store.Queued || t.State == store.Running }) {
		doubts = append(doubts, "The sweep has not finished.")
	}
	return append(doubts, r.Sweep.Warnings()...)
}

// moreSeeds is the arguments that add two seeds to the sweep, and drop none of its trials.
func (r *Ranking) moreSeeds() string {
	seeds := results.Seeds(r.Winner.Trials)
	had, last := len(seeds), slices.Max(seeds)
	arguments := "--set 'seeds=" + strings.ReplaceAll(fmt.Sprint(append(seeds, last+1, last+2)), " ", ",") + "'"
	if r.Sweep.Cap > 0 { // it counts each seed's trial
		arguments += fmt.Sprintf(" --set run_cap=%d", r.Sweep.Cap/had*(had+2))
	}
	return arguments
}

func (r *Ranking) interval() string {
	return fmt.Sprintf("%+.4g (95%% interval %+.4g to %+.4g, paired by seed)", r.Lead.Mean, r.Lead.Low, r.Lead.High)
}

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
	name, seeds := r.Sweep.Name, results.Seeds(r.Winner.Trials)
	if c := r.Confirmation; c != nil {
		lines, name, seeds = append(lines, c.lines()...), c.Of, c.seeds
	}
	body, err := file.Single(sweep, name+"-best", r.Winner.First().RawParams, seeds)
	if err != nil {
		return err
	}
	return r.write(w, sweep, append(lines, r.Doubts()...), body)
}

// write writes a sweep file under a comment of some lines, and of those that hold for the whole ranking.
func (r *Ranking) write(w io.Writer, sweep *sweeps.Sweep, lines []string, body string) error {
	lines = append(lines, r.Sweep.Notes()...)
	if len(r.Sweep.About.Constraints) > 0 {
		lines = append(lines, fmt.Sprintf("Only configurations with %s compete, which leaves out %d.", r.Sweep.Constraints(), r.infeasible))
	}
	if len(r.Unranked) > 0 {
		lines = append(lines, "Trials not ranked: "+results.Tally(r.Unranked)+".")
	}
	if sweep.Setup.Workdir() == sweep.Dir {
		lines = append(lines, "Save this file in "+sweep.Dir+", the program's working directory.")
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString("# " + tabular.Visible(line) + "\n")
	}
	_, err := io.WriteString(w, text.String()+body)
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
	var confirmed map[string]any
	if c := r.Confirmation; c != nil {
		confirmed = map[string]any{"low": c.Score.Low, "high": c.Score.High, "candidates": c.Candidates, "trials": c.Trials, "sweep": r.Sweep.Name}
	}
	return tabular.WriteJSON(w, struct {
		entry
		Metric    string                   `json:"metric"`
		Verdict   Verdict                  `json:"verdict"`
		Lead      map[string]tabular.Float `json:"lead"`
		RunnerUp  *entry                   `json:"runner_up"`
		Confirmed map[string]any           `json:"confirmed,omitempty"`
	}{*r.entry(r.Winner), r.Metric, r.Verdict, lead, r.entry(r.RunnerUp), confirmed})
}
