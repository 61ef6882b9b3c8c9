package plan

import (
	"fmt"
	"strings"
	"testing"
)

func hydraConfig(sweeper string) string {
	return "defaults: [_self_]\nlr: ???\nout: ${oc.env:HOME}/x\nhydra:\n  sweeper:\n    " + strings.ReplaceAll(sweeper, "\n", "\n    ")
}

func TestHydrasSweeperSettingsBecomeOverrides(t *testing.T) {
	p := newProject(t)
	for written, want := range map[string]string{
		"a,b":                                "a b",
		"1, 2.0, 1e-3, true, null":           "1 2.0 0.001 True null",
		"choice('adam', 'a b', '1')":         "adam 'a b' '1'",
		`"[1,2],[3]"`:                        "[1,2] [3]",
		"range(3)":                           "0 1 2",
		"range(1, 10, step=4)":               "1 5 9",
		"range(start=0.1,stop=0.4,step=0.1)": "0.1 0.2 0.3",
		"range(3, 0, -1)":                    "3 2 1",
		"shuffle(tag(x, choice(4,5)))":       "4 5",
		"7":                                  "7",
		"${lr}":                              "${lr}",
	} {
		p.write("conf/search.yaml", hydraConfig("params:\n  +a.x: "+written))
		plan := p.plan("conf/search.yaml", "program=train.py")
		var values []string
		for _, trial := range plan.Trials {
			argv := p.argv(plan.Sweep, trial)
			if values = append(values, strings.TrimPrefix(argv[3], "+a.x=")); argv[4] != "--config-name=search" {
				t.Errorf("%q", argv)
			}
		}
		if got := strings.Join(values, " "); got != want {
			t.Errorf("%s: got %s, want %s", written, got, want)
		}
	}
}

func TestHydrasOptunaSweeperBecomesASearch(t *testing.T) {
	p := newProject(t)
	p.write("search/tpe.yaml", "# @package _global_\n"+hydraConfig(`direction: maximize
n_trials: 200
sampler: {_target_: optuna.samplers.RandomSampler, seed: 5}
params: {lr: "tag(log, interval(1e-6, 1))", layers: "range(1, 3)", width: "int(interval(8, 9))", drop: "interval(0, 1)"}`)+"\n  mode: MULTIRUN")
	plan := p.plan("search/tpe.yaml", "program=train.py")
	s, small, seen := plan.Sweep, 0, map[string]bool{}
	if s.Method != "random" || s.Metric.Name != "objective" || s.Metric.Goal != "maximize" || s.SearchSeed != 5 || len(plan.Trials) != 200 {
		t.Fatalf("%s, %+v, %d trials", s.Method, s.Metric, len(plan.Trials))
	}
	for _, trial := range plan.Trials {
		argv := p.argv(s, trial)
		var lr float64
		if _, err := fmt.Sscanf(argv[3], "lr=%g", &lr); err != nil || !strings.HasPrefix(argv[6], "drop=0.") {
			t.Fatalf("%q", argv)
		} else if lr < 1e-3 {
			small++
		}
		seen[argv[4]], seen[argv[5]], seen[strings.Join(argv[7:], " ")] = true, true, true
	}
	if got := fmt.Sprint(seen); small < 70 || small > 130 || got != "map[hydra.mode=RUN search=tpe:true layers=1:true layers=2:true layers=3:true width=8:true width=9:true]" {
		t.Errorf("%d small rates, and %s", small, got)
	}
	p.write("two.yaml", hydraConfig("direction: [minimize, maximize]\nparams: {x: 'interval(0, 1)'}"))
	if s := p.plan("two.yaml", "program=train.py").Sweep; s.Method != "bayes" || s.RunCap != 20 || s.Metric.Name != "objective.0" || fmt.Sprint(s.OtherMetrics()) != "[objective.1]" {
		t.Errorf("%+v", s.Summary)
	}
}

func TestAMistakeInHydrasSweeperSettingsNamesItsLine(t *testing.T) {
	p := newProject(t)
	for written, want := range map[string]string{
		"glob(*)": "glob() is not read", "range(1, 5, 0)": "must have from 1", "range()": "takes the numbers", "interval(1)": "two numbers",
		"interval(0, 1)": "a grid cannot list", "a,,b": "empty value", "tag()": "empty value", "range(1e999)": "c.yaml:7",
	} {
		p.write("c.yaml", hydraConfig("params:\n  x: "+written))
		if _, err := Prepare(t.Context(), Request{Sweep: "c.yaml", Set: []string{"program=train.py"}}, Sources{Workloads: workloads}); err == nil ||
			!strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "c.yaml:7") {
			t.Errorf("%s: %v", written, err)
		}
	}
}
