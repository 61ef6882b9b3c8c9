package plan

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
)

// storeAsFirstRelease stores s.yaml as 0.2.0 did, with one trial done. What is set is a parameter.
func (p project) storeAsFirstRelease(text string, set ...string) {
	p.write("s.yaml", text)
	dir, err := os.Getwd()
	p.check(err)
	settings, err := sweeps.ParseSettings(dir, set)
	p.check(err)
	summary := sweeps.Summary{Name: "s", Command: true}
	for _, s := range settings {
		summary.Parameters = append(summary.Parameters, s.Key)
	}
	stored, err := json.Marshal(sweeps.Definition{Format: 1, Summary: summary,
		Source: sweeps.Source{Path: filepath.Join(dir, "s.yaml"), Dir: dir, Text: text, Settings: settings}})
	p.check(err)
	p.stored["s"] = &sweeps.Stored{Definition: stored, Trials: []sweeps.StoredTrial{{Finished: true}}}
}

func TestWhatTheFirstReleaseStoredGoesOn(t *testing.T) {
	p := newProject(t)
	const written = `command: [t, 'dir=${seed}', '--lr=${a}', '${args}']
workdir: &w /scratch
share: &s 1
parameters:
  a: choice(1, 2)
  b: 1,2
`
	p.storeAsFirstRelease(written, "shared=true", "c=x,y")
	want := []string{"t", "dir=${seed}", "--lr=${a}", "--a=choice(1, 2)", "--b=1,2", "--shared=True", "--c=x,y"}
	for _, plan := range []*Plan{p.plan("s"), p.plan("s.yaml"), p.plan("s.yaml", "shared=true", "c=x,y"), p.plan("s", "retries=1")} {
		opened, err := file.Open(workloads, "", plan.Sweep.Definition())
		p.check(err)
		p.equal([]any{p.argv(opened, plan.Trials[0]), command.ProgramOf(opened).Workdir, command.ProgramOf(opened).Shared}, []any{want, "", nil})
		p.mentions(plan.Notices, "s.yaml:5: a would be the text")
	}
	p.refused(written, "d would be the text", "d=range(3)")
	p.refused(written+"# edited", "a would be the text")

	edited := p.plan("s", `command=[t, 'seed=${seed}']`)
	opened, err := file.Open(workloads, "", edited.Sweep.Definition())
	p.check(err)
	p.equal(p.argv(opened, edited.Trials[0]), []string{"t", "seed=1"})
}

func TestASweepOfTheFirstReleaseKeepsTheFolderThatItRanIn(t *testing.T) {
	p := newProject(t)
	p.write(".git/HEAD", "")
	p.write("pkg/train.py", "")
	p.write("sweeps/s.yaml", "")
	p.Chdir("sweeps")
	p.storeAsFirstRelease("command: [python, -m, pkg.train]")
	p.equal(command.ProgramOf(p.plan("s.yaml").Sweep).Workdir, "")
	p.stored["s"].Trials = nil // it never started
	p.equal(command.ProgramOf(p.plan("s.yaml").Sweep).Workdir, "..")
}
