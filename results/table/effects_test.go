package table

import (
	"math"
	"slices"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/results/tabular"
)

func TestEffects(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	g, err := Effects(s, EffectOptions{Columns: []string{"acc"}}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "model small big 6 +0.2200 [+0.2106, +0.2294] 6/6 lr 0.1 0.01 6 +0.1000 [+0.1000, +0.1000] 6/6")

	g, err = Effects(s, EffectOptions{Baseline: "model=big lr=0.1"}, tabular.JSON)
	if row := decode(t, text(t, g, err, tabular.JSON))[0]; row["from"] != "big" || !near(row["acc diff"], -0.22) || row["loss better"] != 0.0 {
		t.Errorf("got %v", row)
	}
}

func TestEffectsLeaveOutBrokenPairsAndSaySo(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, func(trial *results.Trial) resultstest.Run {
		run := studyRun(trial)
		if trial.Params["model"] == "big" && trial.Seed == 1 {
			run.State = store.Cancelled
		} else if trial.Params["model"] == "big" && trial.Seed == 2 {
			run.Curves["acc"] = []float64{math.NaN()}
		}
		return run
	})
	g, err := Effects(s, EffectOptions{}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "model small big 4 +0.2300 [+0.2300, +0.2300] 2/2 (2 left out)", "Left out: 2 cancelled.", "In 3 of 9 pairs acc is not finite")
}

// The expected pairs were read off the published table.
func TestTheAblationsPairs(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "ablation", func(*results.Trial) resultstest.Run { return resultstest.Run{} })
	contrasts, notes, err := Contrasts(s, EffectOptions{Baseline: "9"})
	resultstest.Check(t, err)
	found := map[string][]string{}
	for _, c := range contrasts {
		for _, p := range c.Pairs {
			change := c.Factor + " " + tabular.Plain(c.To)
			found[change] = append(found[change], p.From.Label+">"+p.To.Label)
		}
	}
	for change, want := range map[string][]string{
		"carrier phase":         {"9>10"},
		"carrier both":          {"17>19", "9>11"},
		"waveform_loss softdtw": {"17>18", "21>22", "24>25", "29>30", "5>4", "9>6"},
		"luma true":             {"16>17", "20>21", "23>24", "28>29"},
		"container large":       {"12>20", "13>23", "14>28", "15>33", "9>16"},
		"lambda 0.5":            {"9>8"},
	} {
		if got := slices.Sorted(slices.Values(found[change])); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", change, got, want)
		}
	}
	if !slices.Contains(notes, "No such pairs for transform.") {
		t.Errorf("got %q", notes)
	}
}

func TestQuickstartHasPairsForEachFactor(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "quickstart", func(*results.Trial) resultstest.Run { return resultstest.Run{} })
	for _, factor := range []string{"beta", "waveform_loss", "embedding", "container"} {
		if contrasts := s.Contrasts(factor, nil, false); len(contrasts) != 1 || len(contrasts[0].Pairs) != 2 {
			t.Errorf("%s: %v", factor, contrasts)
		}
	}
}

func TestAnEffectWithNoDirectionIsHigherOrLower(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, func(trial *results.Trial) resultstest.Run {
		run := studyRun(trial)
		if trial.Seed != 1 {
			run.Curves["sparsity"] = run.Curves["loss"]
		}
		return run
	})
	if e := s.Contrasts("model", nil, false)[0].Effect("sparsity", results.Unknown); e.Verdict != "lower" || e.LeftOut != 2 {
		t.Errorf("got %+v", e)
	}
	g, err := Effects(s, EffectOptions{Columns: []string{"sparsity"}}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "interval higher", "0/4 (2 left out)", "In 4 of 12 pairs sparsity")
}
