package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
)

func (p project) argv(s *sweeps.Sweep, t sweeps.Trial) []string {
	p.Helper()
	argv, err := command.ProgramOf(s).Argv(command.Trial{ID: t.ID, Seed: t.Seed, Params: t.Params}, os.LookupEnv)
	p.check(err)
	return argv
}

func TestTheProgramIsFoundFromTheRepositorysRoot(t *testing.T) {
	p := newProject(t)
	for _, written := range []string{"outside.py", "repo/.git/HEAD", "repo/train.py", "repo/both.py", "repo/pkg/fit.py", "repo/app/__main__.py",
		"repo/bin/fit", "repo/a/middle.py", "repo/a/sweeps/both.py", "repo/elsewhere/typed.py"} {
		p.write(written, "")
	}
	p.Chdir("repo/elsewhere")
	for text, want := range map[string]string{
		"program: train.py":             "../..",
		"program: middle.py":            "..",
		"program: typed.py":             "../../elsewhere",
		"program: both.py":              "",
		"program: outside.py":           "",
		"program: missing.py":           "",
		"program: train.py\nworkdir: .": "",
		"program: pkg.fit\ncommand: [python, -m, '${program}']":         "../..",
		"command: [python, -m, app]":                                    "../..",
		"command: ['${env}', bin/fit]":                                  "../..",
		"command: [python, -m, torch.distributed.run, train.py]":        "../..",
		"command: [python, both.py, --config, train.py]":                "",
		"command: [python, /abs/fit.py, --config, train.py]":            "",
		"command: [bash, -c, 'module load cuda; python train.py --go']": "../..",
		"command: [bash, -c, 'cd ../.. && python train.py']":            "",
	} {
		p.write("../a/sweeps/s.yaml", text)
		if got := command.ProgramOf(p.plan("../a/sweeps/s.yaml").Sweep).Workdir; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAFoundWorkdirStaysWithItsSweep(t *testing.T) {
	p := newProject(t)
	top, err := os.Getwd()
	p.check(err)
	p.write("old/train.py", "")
	p.write("old/other/train.py", "")
	p.write("old/sweeps/s.yaml", "parameters: {a: 1}")
	p.Chdir("old")
	p.finish(p.plan("sweeps/s.yaml", "program=train.py"))
	p.check(os.Rename(filepath.Join(top, "old"), filepath.Join(top, "new")))
	p.Chdir(filepath.Join(top, "new/other"))
	home := filepath.Join(top, "new/.ablate")
	for _, name := range []string{"s", "../sweeps/s.yaml"} {
		plan, err := Prepare(t.Context(), Request{Sweep: name, Home: home}, Sources{Workloads: workloads, Stored: func(string) (*sweeps.Stored, error) { return p.stored["s"], nil }})
		p.check(err)
		opened, err := file.Open(workloads, home, plan.Sweep.Definition())
		p.check(err)
		p.equal([]string{opened.Setup.Workdir(), command.ProgramOf(opened).Program}, []string{filepath.Join(top, "new"), "train.py"})
	}
}

func TestWorkdirAndShared(t *testing.T) {
	p := newProject(t)
	p.Setenv("HOME", "/home/me")
	p.write("src/t.py", "")
	p.write("sweeps/s.yaml", "program: t.py\nworkdir: ../src/\nshared: [cache/, ../data, ~/models/, /tmp/a]")
	s := p.plan("sweeps/s.yaml").Sweep
	p.equal([]any{command.ProgramOf(s).Workdir, command.ProgramOf(s).Shared}, []any{"../src", []string{"cache/", "../data", "/home/me/models/", "/tmp/a"}})
	single, err := file.Single(s, "s", []byte("{}"), []int64{1})
	p.check(err)
	again := p.planText(single).Sweep
	p.equal([]any{again.Setup.Workdir(), command.ProgramOf(again).Shared}, []any{s.Setup.Workdir(), command.ProgramOf(s).Shared})

	set := p.plan("sweeps/s.yaml", "workdir=.", "shared=out", "work_dir=x").Sweep
	p.equal([]any{command.ProgramOf(set).Workdir, command.ProgramOf(set).Shared, set.Parameters}, []any{"..", []string{"out"}, []string{"work_dir"}})
	own := p.planText("program: t.py\nparameters: {workdir: a, shared: false}", "workdir=b", "shared=true", "sweep.shared=out")
	p.equal([]any{paramsOf(own.Trials), command.ProgramOf(own.Sweep).Shared}, []any{[]string{`{"workdir":"b","shared":true}`}, []string{"out"}})

	p.refused("program: t.py\nworkdir: gone", "s.yaml:2: workdir")
	p.refused("program: t.py\nshared: 'out/${trial}'", "s.yaml:2: shared takes")
	p.refused("shared: out", "s.yaml:1: shared is for a sweep with a program")
}

func TestMacrosAreCheckedAgainstTheParameters(t *testing.T) {
	p := newProject(t)
	const rest = "\nparameters: {lr: [0.1, 1e-5], text: [a, 'b; c']}\nrows: [{label: x, extra: 1}, {label: y}]"
	for words, want := range map[string]string{
		`'${lr}'`:                          "s.yaml:1: nothing will expand ${lr}; the parameter is written ${param:lr}",
		`'--rate=${lr}'`:                   "nothing will expand ${lr}",
		`'lr=${lr}'`:                       "nothing will expand ${lr}",
		`'${HOME}'`:                        "${envvar:NAME}",
		`'--lr=${params:lr}'`:              "did you mean ${param:lr}?",
		`'${param:txt}'`:                   "no such parameter; did you mean text?",
		`--verbose, '${param:extra}'`:      "the row at s.yaml:3 has no extra",
		`'out/${param:extra}'`:             "has no extra",
		`bash, -lc, 'echo ${param:text}'`:  `would read its value "b; c" as code`,
		`python, -c, 'f("${param:text}")'`: "as code",
	} {
		p.refused("command: [t, "+words+"]"+rest, want)
	}
	for words, want := range map[string]string{
		`'hydra.run.dir=out/${lr}/${now:%H}', '--model.lr=${data.lr}'`: "",
		`sh, -c, 'for lr in 1 2; do echo ${lr} ${HOME}; done'`:         "",
		`sh, -c, 'echo ${param:lr} ${param:seed}'`:                     "",
		`-c, '${param:text}', --extra, '${param:extra}'`:               "",
		`sh, -c, 'echo ${lr}'`:                                         "the parameter is written ${param:lr}",
		`'--out=${SCRATCH}/a'`:                                         "${SCRATCH} is passed on as it is",
	} {
		if got := strings.Join(p.planText("command: [t, "+words+"]"+rest).Notices, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", words, got, want)
		}
	}
}
