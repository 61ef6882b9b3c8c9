package plan

import (
	"os"
	"regexp"
	"testing"

	"ablate/internal/usage"
	"ablate/sweeps/file"
)

// A sweep file is refused as bad input, or has trials and opens again from its stored definition.
func FuzzSweepFile(f *testing.F) {
	for _, seed := range []string{
		"parameters: {lr: [1e-4, 0.01], embedding: stretch}\nseeds: [1, 2]\nexclude: [{lr: 0.01}]\ntimeout: 1h",
		"common: &c {luma: true}\nrows:\n  - {label: a, <<: *c}\n  - {label: b, beta: {values: [0.5, 0.9]}}\nretries: 2",
		"command: [echo, '${args}']\nparameters:\n  a: {min: 1, max: 3}\n  b: {parameters: {c: {value: [1, null, x]}}}\n  d: {values: [yes, 3e6, '1']}",
		"command: [echo]\nmethod: bayes\nrun_cap: 3\nmetric: {name: loss, goal: minimize, target: 0.1}\nearly_terminate: {type: hyperband, min_iter: 1, eta: 2}\n" +
			"parameters: {a: {distribution: q_log_uniform_values, min: 1, max: 9, q: 2}, b: {values: [1, 2], probabilities: [0.3, 0.7]}}",
		"command: [echo]\nmethod: random\nrun_cap: 4\nparameters: {a: {distribution: normal, mu: 0, sigma: 1}, b: {min: 0.1, max: 1.0}}",
		"command: [echo, 'lr=${param:lr}', '${seed}']\nparameters: {lr: 0.1, drop: 0.5}\nablations: {no dropout: {drop: 0}, ours: {}}\nseeds: [1, 2]\n" +
			"resources: {cpus: 2, memory: 1G, gpus: 0.25}\ntable: {cols: lr, at: best, digits: 3, headings: {label: Model}, groups: {A: [ours]}}",
		"command: [echo]\nmethod: bayes\nrun_cap: 5\nmetrics: [{name: a, goal: minimize}, {name: b, goal: maximize}]\nconstraints: ['c<20']\nstart: [{opt: sgd, m: 0.5}]\n" +
			"parameters: {opt: [sgd, adam], m: {min: 0.0, max: 0.9, when: {opt: [sgd]}}}",
		"command: [echo, '${args_no_hyphens}']\nmetric: {name: a, goal: minimize, summary: best}\nparameters: {lr: 'range(1, 9, 2)', net: 'choice(a, b)', x: '1,2'}",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	leavesTheFolder := regexp.MustCompile(`\W/|^/|\.\.|[~\\]|binary`) // planning reads the files that a sweep names
	f.Fuzz(func(t *testing.T, text string) {
		if leavesTheFolder.MatchString(text) {
			return
		}
		t.Chdir(dir)
		if err := os.WriteFile("s.yaml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		plan, err := Prepare(t.Context(), Request{Sweep: "s.yaml", Home: dir + "/.ablate"}, Sources{Workloads: workloads})
		if err != nil {
			if !usage.Is(err) {
				t.Fatalf("not refused as bad input: %v", err)
			}
			return
		}
		definition := plan.Sweep.Definition()
		if again, err := file.Open(workloads, "", definition); err != nil || string(again.Definition()) != string(definition) || len(plan.Trials) == 0 {
			t.Fatalf("%d trials, and the definition does not open as it was stored (%v): %s", len(plan.Trials), err, definition)
		}
	})
}
