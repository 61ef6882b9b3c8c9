package plan_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
	"ablate/sweeps/plan"
)

func planAblations(t *testing.T, text string, set ...string) (string, *plan.Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "study.yaml")
	if err := os.WriteFile(path, []byte("command: [train]\nparameters: {dropout: 0.1, norm: layer}\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := plan.Prepare(t.Context(), plan.Request{Sweep: path, Set: set, Home: t.TempDir()}, plan.Sources{Workloads: sweeps.Workloads{command.Workload{}}})
	return path, p, err
}

func TestAblationsAreRowsAfterTheFullModel(t *testing.T) {
	const two = "ablations: {no dropout: &a {dropout: 0}, bare: {<<: *a, norm: batch}}\n"
	for _, c := range []struct{ text, set, baseline, want string }{
		{two, "name=x", "full model", `full model{"dropout":0.1,"norm":"layer"} no dropout{"dropout":0,"norm":"layer"} bare{"dropout":0,"norm":"batch"}`},
		{two, "rows=[bare]", "", `bare{"dropout":0,"norm":"batch"}`},
		{"ablations: {less: {dropout: 0}, ours: {}}\nrows: [{label: theirs, norm: rms}]", "name=x", "ours",
			`ours{"dropout":0.1,"norm":"layer"} less{"dropout":0,"norm":"layer"} theirs{"dropout":0.1,"norm":"rms"}`},
	} {
		_, p, err := planAblations(t, c.text, c.set)
		if err != nil {
			t.Fatal(err)
		}
		var rows []string
		for _, trial := range p.Trials {
			rows = append(rows, trial.Label+string(trial.Params))
		}
		if got := strings.Join(rows, " "); got != c.want || p.Sweep.Baseline != c.baseline {
			t.Errorf("%s: got %s, with the baseline %q", c.text, got, p.Sweep.Baseline)
		}
	}
}

func TestMistakesInAblationsAndTablesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"ablations: [dropout]":                  "at least one change",
		"ablations: {a: 0}":                     `the ablation "a" must be a mapping`,
		"ablations: {a: {}, b: {}}":             "both change nothing",
		"ablations: {full model: {dropout: 0}}": "under `parameters:`",
		"table: {captoin: x}":                   "did you mean caption?",
		"table: {groups: [a]}":                  "table.groups must be a mapping",
		"table: {delta: big}":                   "interval, mean or marks",
	} {
		if _, _, err := planAblations(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "study.yaml:3") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestATableIsStoredAndItsFileComesFirst(t *testing.T) {
	path, p, err := planAblations(t, "table: {cols: norm, caption: Old, groups: {B: [x], A: y}}", "table.caption=Stored")
	if err != nil {
		t.Fatal(err)
	}
	about, err := sweeps.Describe(p.Sweep.Definition())
	if err != nil || about.Table.Caption != "Stored" || !slices.Equal(about.Table.Cols, []string{"norm"}) || about.Table.Groups[1].Title != "A" {
		t.Errorf("got %+v, %v", about.Table, err)
	}
	for argument, want := range map[string]string{path: "Old", "study": "Stored"} {
		if got, err := file.TableOf(argument, about.Table); err != nil || got.Caption != want {
			t.Errorf("%s: got %+v, %v", argument, got, err)
		}
	}
}
