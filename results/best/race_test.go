package best

import (
	"math/rand/v2"
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
)

func simulate(t *testing.T, means []float64, budget int, rng *rand.Rand) *race {
	var r race
	losses := make([][]float64, len(means))
	resultstest.Check(t, r.run(len(means), budget, func(seeds []int) ([][]float64, error) {
		for i, mean := range means {
			for len(losses[i]) < seeds[i] {
				losses[i] = append(losses[i], mean+rng.NormFloat64())
			}
		}
		return losses, nil
	}))
	if r.spent > budget {
		t.Fatalf("spent %d of %d", r.spent, budget)
	}
	return &r
}

func TestARaceAmongEqualsStaysHonest(t *testing.T) {
	const races = 400
	rng := rand.New(rand.NewPCG(1, 1))
	for _, candidates := range []int{2, 5} {
		dropped, missed := 0, 0
		for range races {
			r := simulate(t, make([]float64, candidates), 300, rng)
			if len(r.left) < candidates {
				dropped++
			}
			if r.score(r.left[0]).Clear() {
				missed++
			}
		}
		if dropped > races/20 || missed > races/20 {
			t.Errorf("of %d races of %d equals, %d dropped one, and in %d the winner's interval missed its mean", races, candidates, dropped, missed)
		}
	}
}

func TestARaceFindsARealLeadAndStops(t *testing.T) {
	rng, found := rand.New(rand.NewPCG(2, 2)), 0
	for range 100 {
		if r := simulate(t, []float64{2, 0, 3, 6}, 1000, rng); len(r.left) == 1 && r.left[0] == 1 && r.spent < 100 {
			found++
		}
	}
	if found < 95 {
		t.Errorf("found in %d of 100 races", found)
	}
}

func TestBestSaysWhenTheOtherSummaryWouldWin(t *testing.T) {
	curves := map[string][]float64{"a": {1, 9, 2}, "b": {1, 3, 5}, "c": {0, 0, 0}}
	for summary, want := range map[string][2]string{"last": {"model=b", "best score the winner would be 9, model=a"}, "best": {"model=a", "last score the winner would be 5, model=b"}} {
		s := resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
			return resultstest.Run{Curves: map[string][]float64{"score": curves[trial.Params["model"].(string)]}}
		}, "seeds=1", "metric.summary="+summary)
		ranking, err := Rank(s, "")
		resultstest.Check(t, err)
		resultstest.Check(t, ranking.CompareSummaries(t.Context()))
		if doubts := strings.Join(ranking.Doubts(), " "); ranking.Winner.First().Label != want[0] || !strings.Contains(doubts, want[1]) {
			t.Errorf("by %s, %s wins: %s", summary, ranking.Winner.First().Label, doubts)
		}
	}
}
