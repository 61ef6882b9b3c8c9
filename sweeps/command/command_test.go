package command

import (
	"slices"
	"strings"
	"testing"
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
