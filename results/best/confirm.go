package best

import (
	"fmt"
	"slices"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/stats"
	"ablate/sweeps"
	"ablate/sweeps/file"
)

// mostCandidates is how many configurations get fresh seeds.
const mostCandidates = 5

// Confirmation is what fresh seeds showed.
type Confirmation struct {
	Of                       string           // the sweep whose candidates they were
	Score                    stats.Difference // the winner's
	Candidates, Left, Trials int
	Out                      []string // the candidates that failed on them, or broke a constraint or a condition

	seeds []int64 // of the sweep whose candidates they were
}

// ConfirmingName is that of the sweep which holds the fresh seeds.
func ConfirmingName(sweep string) string { return sweep + "-confirm" }

// ConfirmingDescription marks that sweep, so that no other of its name is replaced.
func ConfirmingDescription(sweep string) string { return "Fresh seeds for the leaders of " + sweep }

// Confirm runs fresh seeds of the configurations that could still be best, at most budget trials in all, and ranks by those alone.
// run runs a sweep file to its end, and gives its results. Each file has the trials of the one before.
func (r *Ranking) Confirm(sweep *sweeps.Sweep, budget int, run func(text string) (*results.Set, error)) (*Ranking, error) {
	if budget < 2*firstLook {
		return nil, usage.Errorf("--budget must be at least %d trials: %d seeds for each of two candidates", 2*firstLook, firstLook)
	}
	sign := -float64(r.Sweep.Direction(r.Metric))
	candidates := slices.DeleteFunc(slices.Clone(r.ranked), func(g *results.Group) bool { return r.Winner.Minus(g, r.Metric).Clear() })
	candidates = candidates[:min(len(candidates), mostCandidates, budget/firstLook)]
	rows, first := rowsOf(candidates), slices.Max(results.Seeds(r.Sweep.All))+1
	var fresh *results.Set
	var groups []*results.Group
	var contest race
	err := contest.run(len(rows), budget, func(counts []int) ([][]float64, error) {
		for i, count := range counts {
			for seed := len(rows[i].Seeds); seed < count; seed++ {
				rows[i].Seeds = append(rows[i].Seeds, first+int64(seed))
			}
		}
		text, err := file.Several(sweep, ConfirmingName(r.Sweep.Name), ConfirmingDescription(r.Sweep.Name), rows)
		if err != nil {
			return nil, err
		}
		if fresh, err = run(text); err != nil {
			return nil, err
		}
		groups = results.GroupBy(fresh.All, func(t *results.Trial) string { return t.Label })
		if len(groups) != len(rows) {
			return nil, fmt.Errorf("%s has %d configurations, and should have %d", fresh.Name, len(groups), len(rows))
		}
		losses := make([][]float64, len(rows))
		for i, g := range groups {
			if len(g.Copies) > 0 {
				return nil, fmt.Errorf("fresh seeds of %s gave copies of one run, which can confirm nothing. %s", g.First().Label, fresh.Conventions.SeedAdvice)
			}
			allowed := fresh.Feasible(g) && slices.Contains(fresh.Trials, g.First())
			if sample := g.Sample(r.Metric); allowed && g.Complete() && sample.N == counts[i] && stats.Finite(sample.Mean) {
				losses[i] = results.Each(g.Counted, func(t *results.Trial) float64 { return sign * t.Metrics[r.Metric] })
			}
		}
		return losses, nil
	})
	if err != nil {
		return nil, err
	}
	if len(contest.left) == 0 {
		return nil, fmt.Errorf("no candidate finished all its fresh seeds with a finite %s, within the limits if there are any: see `ablate table %s`", r.Metric, fresh.Name)
	}
	asValues := func(d stats.Difference) stats.Difference {
		return stats.Difference{N: d.N, Mean: sign * d.Mean, Low: min(sign*d.Low, sign*d.High), High: max(sign*d.Low, sign*d.High)}
	}
	winner := contest.left[0]
	c := &Confirmation{Of: r.Sweep.Name, Score: asValues(contest.score(winner)), Candidates: len(rows), Left: len(contest.left), Trials: contest.spent}
	c.seeds = results.Seeds(candidates[winner].Trials)
	for i, losses := range contest.losses {
		if losses == nil {
			c.Out = append(c.Out, rows[i].Label)
		}
	}
	confirmed := &Ranking{Sweep: fresh, Metric: r.Metric, Winner: groups[winner], Verdict: Alone, Confirmation: c, infeasible: r.infeasible}
	if second := append(contest.left, contest.second)[1]; second >= 0 {
		confirmed.RunnerUp, confirmed.Lead, confirmed.Verdict = groups[second], asValues(contest.difference(winner, second)), Clear
		if c.Left > 1 {
			confirmed.Verdict = TooClose
		}
	}
	return confirmed, nil
}

func (c *Confirmation) lines() []string {
	lines := []string{fmt.Sprintf("On fresh seeds alone, the winner scores %.5g (95%% interval %.5g to %.5g). %s took %d trials; the intervals allow for every look at them.",
		c.Score.Mean, c.Score.Low, c.Score.High, spelling.Counted(c.Candidates, "candidate"), c.Trials)}
	for _, label := range c.Out {
		lines = append(lines, "Out, since it failed on a fresh seed or broke a limit: "+label)
	}
	return lines
}

func rowsOf(groups []*results.Group) []file.Configuration {
	return results.Each(groups, func(g *results.Group) file.Configuration {
		return file.Configuration{Label: g.First().Label + " [" + g.Counted[0].ShortID() + "]", Params: g.First().RawParams}
	})
}
