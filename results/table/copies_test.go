package table

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/results/tabular"
)

// unseeded is studyRun for a program that never gets its seed.
func unseeded(t *results.Trial) resultstest.Run {
	run := studyRun(&results.Trial{Params: t.Params})
	run.Curves["epoch_time"] = []float64{float64(t.Seed)}
	return run
}

func lacks(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(output, part) {
			t.Errorf("%q is in\n%s", part, output)
		}
	}
}

func TestCopiesAreOneSample(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, unseeded)
	got := table(t, s, Options{Baseline: "model=small"}, tabular.Terminal)
	shows(t, got, "big 0.01 1 0.8000* +0.2000 ", "In each of 4 configurations, all seeds gave the same results", "--seed=${seed}")
	lacks(t, got, "±", "[", "state", "changes nothing")
	row := decode(t, table(t, s, Options{Baseline: "model=small"}, tabular.JSON))[0]
	if row["n"] != 1.0 || row["copies"] != 2.0 || row["acc sd"] != nil || row["acc diff low"] != nil || row["acc pairs"] != 1.0 || row["epoch_time"] != 2.0 {
		t.Errorf("got %v", row)
	}
	resultstest.Check(t, s.Apply(t.Context(), results.View{Where: []string{"lr=0.1"}}))
	g, err := Effects(s, EffectOptions{Columns: []string{"acc"}}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "model small big 1 +0.2000 1/1", "one sample")
}

func TestCopiesBesideRealSeeds(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, func(trial *results.Trial) resultstest.Run {
		if trial.Params["model"] == "small" {
			return unseeded(trial)
		}
		return studyRun(trial)
	}, "lr=0.1")
	// The difference is that of the means, and the copies keep their weight in a mean over both rows.
	shows(t, table(t, s, Options{Baseline: "model=small", Columns: []string{"acc"}}, tabular.Terminal), "big 3 0.7400 ± 0.0200* +0.2400 small 1 0.5000 base")
	shows(t, table(t, s, Options{Rows: []string{"lr"}, Columns: []string{"acc"}}, tabular.Terminal), "0.1 4 0.6200 ±")
	g, err := Effects(s, EffectOptions{Columns: []string{"acc"}}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "model small big 1 +0.2400 1/1")
}

func TestTheLeastDifferenceKeepsAllSeedsApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const sweep = "command: [train]\nparameters: {a: {min: 1, max: 60}}\nmethod: grid\nseeds: [1, 2, 3]"
	differs := map[any]bool{}
	s := resultstest.Add(t, resultstest.Open(t), sweep, func(trial *results.Trial) resultstest.Run {
		curves := map[string][]float64{"loss": {9, 5, math.NaN(), 4, 1}, "acc": {0, 3, 2, 9, 5}, "it/s": {random.Float64()}}
		if !differs[trial.Params["a"]] && random.IntN(4) == 0 {
			curve, i := curves[[]string{"loss", "acc"}[random.IntN(2)]], 1+2*random.IntN(2)
			curve[i], differs[trial.Params["a"]] = math.Nextafter(curve[i], 0), true
		}
		return resultstest.Run{Curves: curves}
	})
	for _, g := range results.Configurations(s.Trials) {
		want := map[bool]int{true: 3, false: 1}[differs[g.First().Params["a"]]]
		if n := g.Sample("loss").N; n != want || !g.Complete() {
			t.Errorf("%s: n is %d, want %d", g.First().Label, n, want)
		}
		if n := len(results.Configurations(g.Trials[1:])[0].Counted); n != min(want, 2) {
			t.Errorf("%s without its first seed: n is %d", g.First().Label, n)
		}
	}
}

func TestWhatIsNoSignOfCopies(t *testing.T) {
	for name, curves := range map[string]func(seed float64) map[string][]float64{
		"timings alone":          func(float64) map[string][]float64 { return map[string][]float64{"time": {1}} },
		"divergence":             func(float64) map[string][]float64 { return map[string][]float64{"loss": {math.NaN()}} },
		"a timing is the metric": func(seed float64) map[string][]float64 { return map[string][]float64{"latency": {seed}, "params": {7}} },
	} {
		s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nmetric: {name: latency}\nparameters: {a: [1]}\nseeds: [1, 2]", func(trial *results.Trial) resultstest.Run {
			return resultstest.Run{Curves: curves(float64(trial.Seed))}
		})
		if n := len(results.Configurations(s.Trials)[0].Counted); n != 2 || s.Warnings() != nil {
			t.Errorf("%s: n is %d, and %q", name, n, s.Warnings())
		}
	}
}

func TestAParameterThatChangesNothingIsNamed(t *testing.T) {
	ignoring := func(ignores func(*results.Trial) bool) string {
		return table(t, resultstest.Add(t, resultstest.Open(t), study, func(trial *results.Trial) resultstest.Run {
			if ignores(trial) {
				trial = &results.Trial{Result: store.Result{Seed: trial.Seed}, Params: map[string]any{"model": trial.Params["model"]}}
			}
			return studyRun(trial)
		}), Options{}, tabular.Terminal)
	}
	shows(t, ignoring(func(*results.Trial) bool { return true }), "Changing lr changes nothing")
	lacks(t, ignoring(func(trial *results.Trial) bool { return trial.Params["model"] == "big" }), "changes nothing")

	search := resultstest.Add(t, resultstest.Open(t), "command: [train]\nmethod: random\nrun_cap: 5\nparameters: {a: {min: 0.0, max: 1.0}, b: {min: 0.0, max: 1.0}}", studyRun)
	shows(t, table(t, search, Options{}, tabular.Terminal), "Changing a or b changes nothing")
}

// lasting stores a sweep whose trials, in order, are done after so many reports.
func lasting(t *testing.T, sweep string, lengths ...int) *results.Set {
	i := 0
	return resultstest.Add(t, resultstest.Open(t), "command: [train]\nmetric: {name: loss}\n"+sweep, func(*results.Trial) resultstest.Run {
		i++
		return resultstest.Run{State: store.Done, Curves: map[string][]float64{"loss": slices.Repeat([]float64{float64(i)}, lengths[i-1])}}
	})
}

func TestWhichTrialsEndedShort(t *testing.T) {
	for name, c := range map[string]struct {
		sweep   string
		lengths []int
		want    string
	}{
		"one of three":             {"parameters: {lr: [1, 2, 3]}", []int{20, 8, 20}, "800/2000"},
		"one of two seeds":         {"parameters: {lr: [1]}\nseeds: [1, 2]", []int{20, 8}, "800/2000"},
		"two at once":              {"parameters: {lr: [1, 2, 3]}\nseeds: [1, 2]", []int{20, 8, 9, 20, 20, 20}, "800/2000 900/2000"},
		"within its epochs":        {"parameters: {epochs: [10, 20], lr: [1, 2, 3]}", []int{10, 10, 4, 20, 20, 20}, "400/1000"},
		"within its model":         {"parameters: {model: [a, b], lr: [1, 2, 3]}", []int{10, 10, 4, 20, 20, 20}, "400/1000"},
		"a row with fewer epochs":  {"parameters: {epochs: 20}\nrows: [{lr: 1}, {lr: 2}, {lr: 3}, {epochs: 8}]", []int{20, 20, 20, 8}, ""},
		"batch size":               {"parameters: {batch_size: [32, 64, 128]}", []int{20, 20, 5}, ""},
		"a value that is the step": {"parameters: {T: [800, 2000, 3000]}", []int{8, 20, 20}, ""},
		"a model with fewer":       {"parameters: {model: [a, b, c]}\nseeds: [1, 2]", []int{20, 20, 8, 8, 20, 20}, ""},
		"two that just differ":     {"parameters: {model: [a, b]}", []int{20, 8}, ""},
		"early stopping":           {"parameters: {lr: [1, 2, 3]}\nseeds: [1, 2]", []int{20, 14, 20, 11, 17, 20}, ""},
		"patience":                 {"parameters: {lr: [1, 2, 3], patience: 3}", []int{20, 8, 20}, ""},
		"one goes further":         {"parameters: {lr: [1, 2, 3, 4]}", []int{20, 20, 20, 21}, ""},
	} {
		var got []string
		for _, trial := range lasting(t, c.sweep, c.lengths...).Trials {
			if trial.ShortOf > 0 {
				got = append(got, fmt.Sprint(trial.Step, "/", trial.ShortOf))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %q", name, got, c.want)
		}
	}
}

func TestAShortTrialIsMarkedWhereverItCounts(t *testing.T) {
	s := lasting(t, "parameters: {lr: [1, 2]}\nseeds: [1, 2]", 20, 8, 20, 20)
	warning := "trial " + s.Trials[1].ShortID() + " ended at step 800 of 2000"
	shows(t, table(t, s, Options{}, tabular.Terminal), "1 2 1.50† ± 0.71* 2 2 3.50 ± 0.71", warning)
	shows(t, table(t, s, Options{Cols: []string{"lr"}}, tabular.Markdown), "1.50†")
	if rows := decode(t, table(t, s, Options{}, tabular.JSON)); rows[0]["short"] != 1.0 || rows[1]["short"] != 0.0 {
		t.Errorf("got %v", rows)
	}
	g, err := Effects(s, EffectOptions{}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "lr 1 2 2† +2", warning)
	g, err = Trials(t.Context(), s, Options{}, tabular.Terminal)
	shows(t, text(t, g, err, tabular.Terminal), "done 800/2000† 2", warning)
}
