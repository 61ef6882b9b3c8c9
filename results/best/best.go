// Package best picks a sweep's winner, and says how sure that choice is.
package best

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/stats"
	"ablate/results/store"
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
	all := results.Configurations(s.Trials)
	groups := slices.DeleteFunc(slices.Clone(all), func(g *results.Group) bool {
		return g.Provisional || !stats.Finite(g.Sample(r.Metric).Mean)
	})
	if slices.ContainsFunc(groups, (*results.Group).Complete) {
		groups = slices.DeleteFunc(groups, func(g *results.Group) bool { return !g.Complete() })
	}
	if len(groups) == 0 {
		return nil, fmt.Errorf("no trial of %s has finished with a finite %s (%s)", s.Name, r.Metric, cmp.Or(results.Tally(s.Trials), "none matches"))
	}
	competing := make(map[*results.Group]bool, len(groups))
	for _, g := range groups {
		competing[g] = true
	}
	for _, g := range all {
		if !competing[g] {
			r.Unranked = append(r.Unranked, g.Trials...)
		}
	}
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
	case r.Verdict == TooClose && r.Lead.N >= 2:
		doubts = append(doubts, "The runner-up is too close to call: the difference is "+r.interval()+".")
	case r.Verdict == TooClose:
		doubts = append(doubts, "The runner-up is too close to call: the two are equal.")
	case r.Verdict == Untested && len(r.Winner.Copies)+len(r.RunnerUp.Copies) > 0:
		doubts = append(doubts, "Copies of one run cannot show whether the lead is real or chance.")
	case r.Verdict == Untested:
		doubts = append(doubts, "One seed cannot show whether the lead is real or chance. To find out, run the sweep with "+r.moreSeeds()+".")
	}
	if !r.Winner.Complete() {
		doubts = append(doubts, "Not all of the winner's seeds are done: "+r.Winner.State()+".")
	}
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
