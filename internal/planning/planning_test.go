package planning

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/resultstest"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/plan"
	"ablate/trainer/model"
	"ablate/trainer/params"
	"ablate/trainer/reference"
	"ablate/trainer/weights"
	"ablate/trainer/workload"
)

var check = resultstest.Check

// prepare plans a file in the working directory, which is also the home.
func prepare(t *testing.T, text string, set ...string) (*plan.Plan, error) {
	t.Helper()
	check(t, os.WriteFile("s.yaml", []byte(text), 0o600))
	return plan.Prepare(t.Context(), plan.Request{Sweep: "s.yaml", Set: set}, Sources(t.Context(), sweeps.Workloads{workload.Trainer{}, command.Workload{}}, home.Home("."), io.Discard))
}

func TestInitIsCheckedAgainstEachModel(t *testing.T) {
	t.Chdir(t.TempDir())
	config := params.Default()
	config.Width = 16
	m, err := model.New(config, reference.Device{})
	check(t, err)
	file, err := os.Create("w.safetensors")
	check(t, err)
	check(t, errors.Join(weights.File{Tensors: m.Weights()}.Write(file), file.Close()))

	const text = "parameters:\n  width: 16\n  init: w.safetensors\n  beta: [0.5, 0.9]\n"
	for set, want := range map[string]string{
		"luma=[true,false]":                "",
		"width=[16,32]":                    `s.yaml:3: init cannot start the trial "width=32 beta=0.5"`,
		"embedding=[stretch,multichannel]": "embedding=multichannel",
		"carrier=both":                     "is missing",
		"init=s.yaml":                      "not a whole safetensors file",
	} {
		for _, method := range []string{"method=grid", "method=bayes"} {
			_, err := prepare(t, text, set, method)
			if method == "method=bayes" {
				want, _, _ = strings.Cut(want, " beta=") // it may draw either first
			}
			if want == "" && err != nil || want != "" && (!usage.Is(err) || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s %s: got %v, want %q", set, method, err, want)
			}
		}
	}
}

func TestTotalsLeaveOutWhatWillNotRun(t *testing.T) {
	t.Chdir(t.TempDir())
	const text = "parameters: {beta: [0.1, 0.2, 0.3], epochs: 1, epoch_steps: 100}"
	plan, err := prepare(t, text)
	check(t, err)
	db := resultstest.OpenAt(t, ".")
	check(t, db.Update(func(tx *store.Tx) error {
		row, err := tx.SaveSweep(store.SweepRow{Name: "s", Command: true}, nil, plan.Sweep.Definition(), nil)
		check(t, err)
		for i, trial := range plan.Trials {
			m, err := tx.AddTrial(row, i, store.Planned{ID: trial.ID, Params: trial.Params, Steps: 100, Lineage: trial.Lineage})
			check(t, err)
			a := store.Attempt{Trial: m.Key, ID: m.ID, Number: 1, Sweep: "s", Claim: m.ID}
			check(t, tx.Begin(a))
			if step := []int64{100, 30, 0}[i]; step > 0 {
				check(t, tx.AddCheckpoint(m.Key, store.Checkpoint{Step: step, Key: m.ID}))
			}
			check(t, tx.End(a, store.Ending{Outcome: store.AttemptDone, Trial: []store.State{store.Done, store.Queued, store.Failed}[i]}))
		}
		return nil
	}))
	for set, want := range map[string]string{
		"name=s":     "Steps: 300, of which 70 to run",
		"name=other": "Steps: 300, of which 170 to run", // a failure is not shared
		"epochs=2":   "Steps: 600, of which 470 to run",
		"epochs=0.5": "Steps: 150, of which 150 to run",
	} {
		plan, err := prepare(t, text, set)
		check(t, err)
		listing, err := List(t.Context(), home.Home("."), plan)
		check(t, err)
		totals, err := listing.Totals()
		check(t, err)
		if got := strings.Join(totals, "\n"); !strings.Contains(got, want) {
			t.Errorf("--set %s: got %q, want %q", set, got, want)
		}
	}
}

func TestAParameterNamedLikeAColumnKeepsItsOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("t.py", nil, 0o600))
	const text = "program: t.py\nparameters: {state: [a, b]}"
	db := resultstest.OpenAt(t, ".")
	resultstest.Add(t, db, text, func(*results.Trial) resultstest.Run { return resultstest.Run{} }, "name=s")
	plan, err := prepare(t, text)
	check(t, err)
	listing, err := List(t.Context(), home.Home("."), plan)
	check(t, errors.Join(err, listing.Refusal()))

	var csv strings.Builder
	check(t, listing.Write(&csv, tabular.CSV))
	if !strings.HasPrefix(csv.String(), "trial,params.state,state") {
		t.Errorf("got %s", &csv)
	}
}
