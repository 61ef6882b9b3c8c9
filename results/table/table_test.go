package table

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
)

const study = `
command: [train]
metric: {name: acc, goal: maximize}
parameters: {model: [small, big], lr: [0.1, 0.01], epochs: 3}
seeds: [1, 2, 3]
`

// studyRun: big adds 0.2 and 0.01 more for each seed, the lower lr adds 0.1, and each seed adds 0.01.
func studyRun(t *results.Trial) resultstest.Run {
	acc := 0.5 + 0.01*float64(t.Seed)
	if t.Params["model"] == "big" {
		acc += 0.2 + 0.01*float64(t.Seed)
	}
	if t.Params["lr"] == 0.01 {
		acc += 0.1
	}
	return resultstest.Run{Curves: map[string][]float64{"acc": {0.1, acc + 0.05, acc}, "loss": {3, 2, -acc}}}
}

func text(t *testing.T, g *tabular.Table, err error, format tabular.Format) string {
	t.Helper()
	resultstest.Check(t, err)
	var b strings.Builder
	resultstest.Check(t, g.Write(&b, format))
	return b.String()
}

func table(t *testing.T, s *results.Set, o Options, format tabular.Format) string {
	t.Helper()
	g, err := Build(s, o, format)
	resultstest.Check(t, err)
	return text(t, g.Table, nil, format)
}

func decode(t *testing.T, output string) (rows []map[string]any) {
	t.Helper()
	resultstest.Check(t, json.Unmarshal([]byte(output), &rows))
	return rows
}

// shows checks that output has each part, whatever the spaces between its words.
func shows(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), part) {
			t.Errorf("%q is missing from\n%s", part, output)
		}
	}
}

func near(got any, want float64) bool {
	number, ok := got.(float64)
	return ok && math.Abs(number-want) < 1e-6
}

func TestSeedsAreSummarisedAndRanked(t *testing.T) {
	want := `study

model    lr  n            acc ↑             loss ↓
-----  ----  -  ----------------  -----------------
big    0.01  3  0.8400 ± 0.0200*  -0.8400 ± 0.0200*
big     0.1  3  0.7400 ± 0.0200   -0.7400 ± 0.0200
small  0.01  3  0.6200 ± 0.0100   -0.6200 ± 0.0100
small   0.1  3  0.5200 ± 0.0100   -0.5200 ± 0.0100

Values are the last that each trial reported.
* marks the best value.
Cells are the mean ± standard deviation over n trials.
`
	if got := table(t, resultstest.Add(t, resultstest.Open(t), study, studyRun), Options{}, tabular.Terminal); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestUnfinishedTrialsAreMarkedAndNotAveragedIn(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, func(trial *results.Trial) resultstest.Run {
		run, big, fast := studyRun(trial), trial.Params["model"] == "big", trial.Params["lr"] == 0.1
		switch {
		case big && !fast:
			run.State = store.Running
		case big && trial.Seed == 3:
			run.State, run.Error, run.Curves["acc"] = store.Failed, "out of memory\nmore", []float64{99}
		case !big && fast && trial.Seed == 1:
			run.Curves["acc"] = []float64{math.NaN()}
		}
		return run
	})
	got := table(t, s, Options{Columns: []string{"acc"}}, tabular.Terminal)
	shows(t, got, "big 0.1 2 0.7300 ± 0.0141* 2 done, 1 failed small 0.01 3 0.6200 ± 0.0100 done big 0.01 3 (0.8400 ± 0.0200) running small 0.1 3 NaN done",
		"failed: out of memory", "parentheses", "only those are averaged")
	if row := decode(t, table(t, s, Options{}, tabular.JSON))[0]; row["state"] != "2 done, 1 failed" || row["acc n"] != 2.0 || !near(row["acc"], 0.73) {
		t.Errorf("got %v", row)
	}
}

func TestBaselineIsPairedBySeedAndAxis(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	// The differences are 0.21, 0.22 and 0.23, and t(0.975, 2) is 4.302653.
	row, margin := decode(t, table(t, s, Options{Baseline: "model=small"}, tabular.JSON))[0], 4.302653*0.01/math.Sqrt(3)
	if !near(row["acc diff"], 0.22) || !near(row["acc diff low"], 0.22-margin) || !near(row["acc diff high"], 0.22+margin) || row["acc pairs"] != 3.0 {
		t.Errorf("got %v", row)
	}
	shows(t, table(t, s, Options{Baseline: "model=small"}, tabular.Terminal), "+0.2200 [+0.1952, +0.2448]", "at the same lr")
	shows(t, table(t, s, Options{Baseline: s.Trials[0].ShortID()}, tabular.Terminal), "+0.3200 [")
	shows(t, table(t, s, Options{Baseline: "model=small", Rows: []string{"model"}}, tabular.Terminal), "+0.2200 [+0.1952, +0.2448]")

	resultstest.Check(t, s.Apply(t.Context(), results.View{Where: []string{"model=big"}}))
	shows(t, table(t, s, Options{Baseline: "model=small"}, tabular.Terminal), "+0.2200 [", "Only trials with model=big.")
}

func TestPivot(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	shows(t, table(t, s, Options{Rows: []string{"lr"}, Cols: []string{"model"}}, tabular.Markdown),
		"| lr | acc ↑ small | acc ↑ big |", "| 0.01 | **0.6200 ± 0.0100** | **0.8400 ± 0.0200** |", "over 3 seeds.")
	shows(t, table(t, s, Options{Rows: []string{"model"}}, tabular.Terminal), "small 6 0.5700 ±", "Cells average over lr.")
	if row := decode(t, table(t, s, Options{Cols: []string{"model"}}, tabular.JSON))[0]; row["lr"] != 0.1 || !near(row["acc big"], 0.74) {
		t.Errorf("got %v", row)
	}
	uneven := resultstest.Add(t, resultstest.Open(t), study+"exclude: [{model: big, lr: 0.1}]", studyRun)
	shows(t, table(t, uneven, Options{Rows: []string{"model"}}, tabular.Terminal), "do not all cover the same settings")
}

func TestAtBestSaysSo(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	resultstest.Check(t, s.Apply(t.Context(), results.View{At: "best"}))
	shows(t, table(t, s, Options{Top: 1, Sort: []string{"acc:asc"}}, tabular.Terminal),
		"small 0.1 3 0.5700 ± 0.0100 2 ± 0 200", "each trial's best acc", "The first 1 of 4 rows")
}

func TestAblationStandsBesideThePaper(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "ablation", func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"val/ssim": {0.5}, "val/psnr": {20}, "val/snr": {-4}, "val/chroma": {0.3}}}
	}, "image_size=64")
	got := table(t, s, Options{}, tabular.Terminal)
	shows(t, got, "ablation (synthetic data)", "label transform carrier waveform_loss lambda embedding beta luma container ours paper Δ",
		"1 stdct magnitude softdtw 0.0001 stretch 0.05 false small 0.500 0.84 -0.340 20.00 23.80 -3.80 0.300 full -4.00 -3.08 -0.92",
		"differs from the published set-up: ", "image_size 64 (published: 256)")
	rows := decode(t, table(t, s, Options{}, tabular.JSON))
	if len(rows) != 33 || rows[9]["label"] != "10" || !near(rows[9]["val/ssim minus published"], -0.02) || rows[9]["synthetic"] != true {
		t.Errorf("got %v", rows[9])
	}
}

func TestOnlyWhatVariesBecomesAColumn(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "parameters: {waveform_loss: [l1, softdtw], beta: 0.5}", func(*results.Trial) resultstest.Run { return resultstest.Run{} })
	if keys := DefaultKeys(s); !slices.Equal(keys, []string{"waveform_loss"}) {
		t.Errorf("got %v", keys)
	}
}

func TestMixedVersionsAreShownUnasked(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, func(trial *results.Trial) resultstest.Run {
		return resultstest.Run{Version: tabular.Plain(trial.Params["lr"])}
	})
	shows(t, table(t, s, Options{}, tabular.Terminal), "n version", "do not all have the same version")
	shows(t, table(t, s, Options{Provenance: true}, tabular.Terminal), "version device host attempts time", "0.1 cpu bench 3 4m30s 20")
}

func TestUsersTextAndNamesSurvive(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), `
command: [train]
parameters: {state: [-1, 2], loss: [l1, l2], optimizer: {parameters: {layers: [[1, 2], null]}}}
rows: [{label: "=1+1 <script> 学習 a|b"}]
`, func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"loss": {-0.5}, "seconds": {7}}}
	})
	records, err := csv.NewReader(strings.NewReader(table(t, s, Options{}, tabular.CSV))).ReadAll()
	resultstest.Check(t, err)
	if want := []string{"label", "params.state", "params.loss", "optimizer.layers", "n", "loss", "metrics.seconds", "state"}; !slices.Equal(records[0][:8], want) {
		t.Errorf("got %q", records[0])
	}
	if want := []string{"'=1+1 <script> 学習 a|b", "-1", "l1", "[1,2]", "1", "-0.5", "7", "done"}; !slices.Equal(records[1][:8], want) {
		t.Errorf("got %q", records[1])
	}
}

func TestAParameterMayHaveTheNameOfAColumn(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {step: [5, 6], acc: [a, b]}", studyRun)
	shows(t, table(t, s, Options{Cols: []string{"acc"}, Columns: []string{"loss"}}, tabular.Markdown), "| params.step | loss ↓ a | loss ↓ b |", "| 6 |")
}

func TestATrialsOwnFieldNeverStandsBesideAMean(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	shows(t, table(t, s, Options{Columns: []string{"model", "seed", "acc"}}, tabular.Markdown), "| model | seed | acc ↑ | trial |", "| big | 3 | **0.8600** |")
}

func TestAnEmptyTableSaysWhy(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	resultstest.Check(t, s.Apply(t.Context(), results.View{Where: []string{"lr=0.1", "model=huge"}}))
	shows(t, table(t, s, Options{}, tabular.Terminal), "No trial has model=huge. The values that occur are: small, big.")
}

func TestMistakesAreUsageErrors(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, studyRun)
	for want, o := range map[string]Options{
		"did you mean acc?":   {Columns: []string{"accc"}},
		"did you mean model?": {Rows: []string{"modle"}},
		"acc is a metric":     {Cols: []string{"acc"}},
		`"x*"`:                {Columns: []string{"x*"}},
		`"speed"`:             {Sort: []string{"speed"}},
		"the baseline":        {Baseline: "nobody"},
		"no row is called":    {Look: sweeps.Look{Order: []string{"huge"}}},
		"only letters":        {Look: sweeps.Look{Label: `}\input{x`}},
		"--top":               {Top: -1},
	} {
		if _, err := Build(s, o, tabular.Terminal); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", o, err, want)
		}
	}
}

func TestTrialsAndPointsAsJSON(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), "command: [train]\nparameters: {lr: [1.0]}", func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"b": {math.Inf(-1), math.NaN()}, "a": {-1}}}
	})
	g, err := Trials(t.Context(), s, Options{}, tabular.JSON)
	shows(t, text(t, g, err, tabular.JSON), `"id":"`+s.Trials[0].ID, `"label":`, `"params":{"lr":1.0}`, `"state":"done"`, `"attempts":1`,
		`"step":200`, `"error":""`, `"metrics":{"a":-1,"b":"NaN"}`)

	var b strings.Builder
	resultstest.Check(t, WritePoints(t.Context(), &b, s, s.Metrics, tabular.JSON))
	want := `[
{"trial":"ID","step":100,"name":"a","value":-1},
{"trial":"ID","step":100,"name":"b","value":"-Inf"},
{"trial":"ID","step":200,"name":"b","value":"NaN"}
]
`
	if got := strings.ReplaceAll(b.String(), s.Trials[0].ID, "ID"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestALongListOfPointsIsWholeAndInOrder(t *testing.T) {
	s := resultstest.Add(t, resultstest.Open(t), study, func(*results.Trial) resultstest.Run {
		return resultstest.Run{Curves: map[string][]float64{"acc": make([]float64, 500)}}
	})
	var b strings.Builder
	resultstest.Check(t, WritePoints(t.Context(), &b, s, s.Metrics, tabular.CSV))
	lines := strings.Split(strings.TrimSpace(b.String()), "\n")
	for i, line := range lines[1:] {
		if want := fmt.Sprintf("%s,%d,acc,0", s.Trials[i/500].ID, 100*(i%500+1)); line != want {
			t.Fatalf("point %d is %s, not %s", i, line, want)
		}
	}
	if len(lines) != 1+12*500 {
		t.Errorf("got %d lines", len(lines))
	}
}

func TestLongValuesAreAbridgedForPeopleAlone(t *testing.T) {
	side := strings.Repeat("é", 500)
	s := resultstest.Add(t, resultstest.Open(t), "program: x\nparameters: {prompt: ["+side+"a"+side+", "+side+"b"+side+"]}",
		func(*results.Trial) resultstest.Run { return resultstest.Run{} })
	if a, b := s.Trials[0].Label, s.Trials[1].Label; a == b || len(a) > 200 {
		t.Errorf("the labels are %q and %q", a, b)
	}
	for format, whole := range map[tabular.Format]bool{tabular.Terminal: false, tabular.CSV: true, tabular.JSON: true} {
		table, err := Build(s, Options{}, format)
		resultstest.Check(t, err)
		var text strings.Builder
		resultstest.Check(t, table.Write(&text, format))
		if strings.Contains(text.String(), side) != whole {
			t.Errorf("%s: %s", format, &text)
		}
	}
}

func TestADifferenceThatRoundsToZeroHasNoSign(t *testing.T) {
	for value, want := range map[float64]string{0.004: "0.00", -0.004: "0.00", 0.006: "+0.01", -0.006: "-0.01"} {
		if got := (Style{Decimals: 2}).Signed(value); got != want {
			t.Errorf("%v is %s", value, got)
		}
	}
}
