package best

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
)

const sweep = "program: x\nmetric: {name: score, goal: maximize}\nparameters: {model: [a, b, c]}\nseeds: [1, 2, 3]"

func TestRank(t *testing.T) {
	const failed = -1
	nan := math.NaN()
	for name, c := range map[string]struct {
		set     []string
		scores  map[string][]float64 // by seed
		winner  string
		verdict Verdict
	}{
		"by the mean, not the best seed": {nil, map[string][]float64{"a": {9, 1, 2}, "b": {5, 5, 5}, "c": {0, 0, 0}}, "b", TooClose},
		"a small steady lead is clear":   {nil, map[string][]float64{"a": {1, 5, 9}, "b": {1.1, 5.11, 9.1}, "c": {0, 0, 0}}, "b", Clear},
		"lower is better":                {[]string{"metric.goal=minimize"}, map[string][]float64{"a": {1, 1, 1}, "b": {2, 2, 2}, "c": {0, 0, 0}}, "c", Clear},
		"no win by a surviving seed":     {nil, map[string][]float64{"a": {9, failed, failed}, "b": {2, 2, 2}, "c": {nan, 9, 9}}, "b", Alone},
		"infinity is not best":           {nil, map[string][]float64{"a": {math.Inf(1), 1, 1}, "b": {2, 2, 2}, "c": {2, 2, 2}}, "b", TooClose},
		"one seed":                       {[]string{"seeds=1"}, map[string][]float64{"a": {1}, "b": {2}, "c": {3}}, "c", Untested},
	} {
		s := resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
			score := c.scores[trial.Params["model"].(string)][trial.Seed-1]
			if score == failed {
				return resultstest.Run{State: store.Failed}
			}
			return resultstest.Run{Curves: map[string][]float64{"score": {float64(trial.Seed), score}}}
		}, c.set...)
		ranking, err := Rank(s, "")
		resultstest.Check(t, err)
		var text strings.Builder
		resultstest.Check(t, ranking.WriteJSON(&text))
		var got struct {
			Params  struct{ Model string }
			Verdict Verdict
		}
		resultstest.Check(t, json.Unmarshal([]byte(text.String()), &got))
		if got.Params.Model != c.winner || got.Verdict != c.verdict {
			t.Errorf("%s: %s", name, &text)
		}
	}
}

func TestCopiesGiveNoVerdictAndAShortWinnerIsMarked(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
		if trial.Params["model"] == "a" && trial.Seed == 2 {
			return resultstest.Run{Curves: map[string][]float64{"score": {200}}}
		}
		return resultstest.Run{Curves: map[string][]float64{"score": {0, float64(trial.Label[len("model=")])}}}
	})
	ranking, err := Rank(s, "")
	resultstest.Check(t, err)
	got := ranking.describe(ranking.Winner) + strings.Join(ranking.Doubts(), " ")
	for _, want := range []string{"131.33†", "Copies of one run cannot show", "${seed}", "ended at step 100 of 200"} {
		if !strings.Contains(got, want) || ranking.Verdict != Untested {
			t.Errorf("%s, and %q is missing from %s", ranking.Verdict, want, got)
		}
	}
}

func TestUnfinishedTrialsDoNotWin(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), sweep, func(*results.Trial) resultstest.Run {
		return resultstest.Run{State: store.Cancelled, Curves: map[string][]float64{"score": {1}}}
	})
	if _, err := Rank(s, ""); err == nil || !strings.Contains(err.Error(), "9 cancelled") {
		t.Errorf("got %v", err)
	}
}

func TestTheAdviceForOneSeedKeepsTheTrials(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"score": {float64(trial.Label[len("model=")])}}}
	}, "seeds=[42]")
	s.Cap = 3
	ranking, err := Rank(s, "")
	resultstest.Check(t, err)
	if got := strings.Join(ranking.Doubts(), " "); !strings.Contains(got, "--set 'seeds=[42,43,44]' --set run_cap=9.") {
		t.Error(got)
	}
}
