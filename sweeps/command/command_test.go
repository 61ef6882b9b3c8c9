package command

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ablate/sweeps/literal"
)

func environment(name string) (string, bool) { return "${args} x", name == "SET" }

func TestMacros(t *testing.T) {
	const params = `{"lr":1e-05,"on":true,"off":false,"opt":{"size":[64,64]},"map":{"a":"$(b) ${env}"}}`
	for word, want := range map[string]string{
		"${env}":                   "/usr/bin/env",
		"${interpreter}":           "python",
		"${program}":               "my train.py",
		"${args}":                  "--lr=1e-05|--on=True|--off=False|--opt.size=[64, 64]|--map={'a': '$(b) ${env}'}",
		"${args_no_hyphens}":       "lr=1e-05|on=True|off=False|opt.size=[64, 64]|map={'a': '$(b) ${env}'}",
		"${args_no_equals}":        "--lr|1e-05|--on|True|--off|False|--opt.size|[64, 64]|--map|{'a': '$(b) ${env}'}",
		"${args_no_boolean_flags}": "--lr=1e-05|--on|--opt.size=[64, 64]|--map={'a': '$(b) ${env}'}",
		"${args_append_hydra}":     "+lr=1e-05|+on=True|+off=False|+opt.size=[64, 64]|+map={'a': '$(b) ${env}'}",
		"${args_override_hydra}":   "++lr=1e-05|++on=True|++off=False|++opt.size=[64, 64]|++map={'a': '$(b) ${env}'}",
		"${args_json}":             params,
		"--in=${args_json_file}":   "--in=/tmp/p.json",
		"a/${envvar:SET}/b":        "a/${args} x/b",
		"echo ${HOME} ${args}":     "echo ${HOME} ${args}",
	} {
		p := Program{Template: []string{word}, Program: "my train.py", Groups: []string{"opt"}}
		got, err := p.Argv(Trial{Params: []byte(params), JSONFile: "/tmp/p.json"}, environment)
		if err != nil || !slices.Equal(got, strings.Split(want, "|")) {
			t.Errorf("%s: got %q, %v", word, got, err)
		}
		if findings := p.Check(nil); slices.ContainsFunc(findings, func(f Finding) bool { return f.Certain }) {
			t.Error(findings)
		}
	}
}

func TestAnUnsetVariableIsAnError(t *testing.T) {
	p := Program{Template: []string{"rm", "${envvar:UNSET}/x"}}
	if _, err := p.Argv(Trial{Params: []byte("{}")}, environment); err == nil || !strings.Contains(err.Error(), "UNSET is not set") {
		t.Errorf("got %v", err)
	}
}

func TestSeedsAndParameters(t *testing.T) {
	const params = `{"lr":1e-05,"layers":[64,32],"opt":{"name":"${seed} x"}}`
	for template, want := range map[string]string{
		"${seed}|out/${trial}-${param:seed}|${param:opt.name}": "7|out/abc-7|${seed} x",
		"--layers|${param:layers}|${args}":                     "--layers|64|32|--lr=1e-05|--opt.name=${seed} x",
		"-l|${param:layers}|--lr=${param:lr}|${args}":          "-l|64|32|--lr=1e-05|--opt.name=${seed} x",
		"${param:opt.name}|+layers=${param:layers}|${args}":    "${seed} x|+layers=[64, 32]|--lr=1e-05",
		"--name|${param:lr}|--out=a/${param:lr}|${args}":       "--name|1e-05|--out=a/1e-05|--lr=1e-05|--layers=[64, 32]|--opt.name=${seed} x",
		"t|--no-such|${param:no_such}|-x=${param:no_such}|z":   "t|z",
		"sh|-c|t seed=${seed} ${param:lr}":                     "sh|-c|t seed=7 1e-05",
		"sh|-c|seed=${seed} t":                                 "sh|-c|seed=7 t",
		"sh|-c|for seed in 1; do t ${seed}; done":              "sh|-c|for seed in 1; do t ${seed}; done",
		"sh|-c|trial=3; t ${trial}|sh|${param:opt.name}":       "sh|-c|trial=3; t ${trial}|sh|${seed} x",
	} {
		p := Program{Template: strings.Split(template, "|"), Groups: []string{"opt"}}
		got, err := p.Argv(Trial{ID: "abc", Seed: 7, Params: []byte(params)}, environment)
		if err != nil || strings.Join(got, "|") != want {
			t.Errorf("%s: got %q, %v", template, got, err)
		}
	}
	for word, want := range map[string]bool{"-s=${seed}": true, "${trial}": true, "${param:seed}": true, "t $ABLATE_SEED": true, "${args}": false} {
		if p := (Program{Template: []string{"t", word}}); p.PassesSeed() != want {
			t.Errorf("%s passes the seed: %v", word, !want)
		}
	}
}

func TestScriptsAreKnownBehindOptionsAndLaunchers(t *testing.T) {
	for _, before := range []string{
		"sh -c", "/bin/bash -euo pipefail -c", "bash -c -e --", "srun -n 1 zsh -lc", "${env} ${interpreter} -X dev -c", "perl -e",
		"ssh host", "flock lock -c", "sbatch --wrap", "${program} -c",
	} {
		p := Program{Template: append(strings.Fields(before), "${param:a}"), Program: "bash"}
		if argv, err := p.Argv(Trial{Params: []byte(`{"a":["b; c"]}`)}, environment); err == nil {
			t.Errorf("got %q", argv)
		}
	}
}

// A real shell prints a value as it is, however the script quotes it, or else the value is refused.
func TestAValueNeverBecomesCode(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split(`a|é|1|-|.|/|,|:|@|%|+|a|1|=| |;|$|'|"|\|*|~|#|(|{|<|&|!|`+"`|\n", "|")
	passed := 0
	for range 300 {
		value := ""
		for range 1 + rng.IntN(3) {
			value += pieces[rng.IntN(len(pieces))]
		}
		p := Program{Template: []string{"sh", "-c", `printf '<%s>' ${param:a} "${param:a}" '${param:a}'`}}
		argv, err := p.Argv(Trial{Params: literal.AppendJSON(nil, literal.Map{{Key: "a", Value: value}})}, environment)
		if err != nil {
			continue
		}
		output, err := exec.Command(argv[0], argv[1:]...).Output()
		if passed++; err != nil || string(output) != strings.Repeat("<"+value+">", 3) {
			t.Errorf("%q gave %q, %v", value, output, err)
		}
	}
	if passed < 30 {
		t.Errorf("only %d values were passed", passed)
	}
}
