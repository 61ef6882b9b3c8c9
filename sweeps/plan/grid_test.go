package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
	"ablate/trainer/params"
	"ablate/trainer/workload"
)

const designFile = `name: embeddings
parameters:
  beta: [0.5, 0.9]
  waveform_loss: [l1, softdtw]
  epochs: 8
rows:
  - {label: baseline, embedding: stretch, beta: 0.75}
  - {label: ours, embedding: ws-replicate, luma: true, published: {val/ssim: 0.87}}
exclude:
  - {waveform_loss: softdtw, beta: [0.9, 0.1]}
seeds: [1, 2]
`

const nestedFile = `program: train.py
parameters:
  size: [64, 32]
  optimizer:
    parameters:
      lr: {values: [0.1]}
      adam:
        parameters:
          beta: {value: 0.9}
  model.depth: {value: {a: 1}}
`

func TestRowsCrossTheAxesThatTheyDoNotSet(t *testing.T) {
	p := newProject(t)
	plan := p.planText(designFile)
	var want []string
	for _, title := range []string{
		"baseline waveform_loss=l1", "baseline waveform_loss=softdtw",
		"ours beta=0.5 waveform_loss=l1", "ours beta=0.5 waveform_loss=softdtw", "ours beta=0.9 waveform_loss=l1",
	} {
		want = append(want, title+" seed=1", title+" seed=2")
	}
	p.equal(titles(plan.Trials), want)
	p.equal(column(plan.Trials[:4], "lambda"), []any{1, 1, 1e-4, 1e-4})
	p.equal(plan.Trials[4].Published, map[string]any{"val/ssim": 0.87})
	p.equal([]any{plan.Sweep.Name, plan.Trials[0].Label, plan.Notices}, []any{"embeddings", "baseline", nil})
}

func TestImpossibleCombinationsAreLeftOutWhereAxesCross(t *testing.T) {
	p := newProject(t)
	plan := p.planText("parameters:\n  luma: [false, true]\n  embedding: [stretch, multichannel]\nexclude: [{batch: 7}]")
	p.equal(titles(plan.Trials), []string{"luma=false embedding=stretch", "luma=false embedding=multichannel", "luma=true embedding=stretch"})
	p.mentions(plan.Notices, "s.yaml:2: left out 1 combination: luma does not go", "s.yaml:4: this item of exclude matches no trial")
}

func TestSet(t *testing.T) {
	p := newProject(t)
	plan := p.planText(designFile, "beta=[0.2,0.3]", "Waveform-Loss=L1", "seed=5", "name=other: #1", "wet_points=[[0,1]]")
	p.equal(titles(plan.Trials), []string{"baseline beta=0.2", "baseline beta=0.3", "ours beta=0.2", "ours beta=0.3"})
	p.equal([]any{plan.Sweep.Name, plan.Trials[0].Seed}, []any{"other: #1", 5})
	p.mentions(p.planText(designFile, "embedding=stretch", "luma=false", "beta=0.5").Notices, "s.yaml:8: left out this row (ours), which repeats the row at s.yaml:7")

	p.refused(designFile, "--set beta=2: beta must be", "beta=2")
	p.refused(designFile, "did you mean epochs?", "epoch=2")
	p.refused(designFile, "key=value", "data.images=")
	p.refused(designFile, "--set beta=[1: not valid YAML", "beta=[1")
	p.refused(designFile, "--set embedding=multichannel: luma does not go with the multichannel embedding, which has no pixel shuffle, in the row (ours) at s.yaml:8",
		"embedding=multichannel")

	config, err := params.Override(params.Default(), []string{"waveform_loss=softdtw", "image-size=64"})
	p.check(err)
	p.equal([]any{config.Lambda, config.ImageSize}, []any{1e-4, 64})
}

func TestSetChoosesRowsByTheirLabels(t *testing.T) {
	p := newProject(t)
	const file = "rows: [{label: 9, beta: 0.1}, {label: ours, beta: 0.2}, {label: '010', beta: 0.3}, {beta: 0.4}]"
	all := p.planText(file).Trials
	chosen := p.planText(file, "rows=[010, 9]").Trials
	p.equal(titles(chosen), []string{"9", "010"})
	p.equal([]string{chosen[0].ID, chosen[1].ID}, []string{all[0].ID, all[2].ID})
	p.equal(titles(p.planText(file, "rows=ours").Trials), []string{"ours"})
	p.equal(titles(p.planText(file, "rows=[{label: new, beta: 0.5}]").Trials), []string{"new"})
	p.refused(file, `no row has the label "our"`, "rows=[9,our]")
	p.refused(file, "rows must be a list of at least one mapping", "rows=[]")
	p.refused("rows: [9]", "a row must be")
}

func TestSetPrefersAParameterOfTheFile(t *testing.T) {
	p := newProject(t)
	plan := p.planText("program: x\nparameters: {gpus: 1, data.images: a}", "gpus=4", "sweep.gpus=2", "data.images=b", "parameters.name=c")
	p.equal(paramsOf(plan.Trials), []string{`{"gpus":4,"data.images":"b","name":"c"}`})
	p.equal([]any{plan.Sweep.GPUs, plan.Sweep.Name}, []any{2, "s"})
	p.equal(paramsOf(p.planText("program: x", `a=""`).Trials), []string{`{"a":""}`})
}

func TestNestedParameters(t *testing.T) {
	p := newProject(t)
	plan := p.planText(nestedFile, "optimizer.lr=1e-5", "optimizer.adam.eps=1.0")
	p.equal(string(plan.Trials[0].Params), `{"size":64,"optimizer":{"lr":1e-05,"adam":{"beta":0.9,"eps":1.0}},"model.depth":{"a":1}}`)
	argv, err := command.ProgramOf(plan.Sweep).Argv(command.Trial{Params: plan.Trials[0].Params}, os.LookupEnv)
	p.check(err)
	p.equal(argv, []string{"/usr/bin/env", "python", "train.py",
		"--size=64", "--optimizer.lr=1e-05", "--optimizer.adam.beta=0.9", "--optimizer.adam.eps=1.0", "--model.depth={'a': 1}"})
}

func TestAProgramGetsASeedArgumentOnlyIfItHasThatParameter(t *testing.T) {
	p := newProject(t)
	p.equal(paramsOf(p.planText("program: x\nparameters: {a: 1}\nseeds: [3, 4]").Trials), []string{`{"a":1}`, `{"a":1}`})
	for _, plan := range []*Plan{
		p.planText("program: x\nparameters: {seed: [3, 4]}"), p.planText("program: x\nparameters: {seed: 42}", "seeds=[3,4]"),
	} {
		a, b := plan.Trials[0], plan.Trials[1]
		p.equal([]any{paramsOf(plan.Trials), b.Seed, a.Configuration == b.Configuration}, []any{[]string{`{"seed":3}`, `{"seed":4}`}, 4, true})
	}
}

func TestRangesInAGrid(t *testing.T) {
	p := newProject(t)
	for specification, want := range map[string]string{
		"{min: 1, max: 3}": "[1,2,3]",
		"{distribution: q_uniform, min: 0, max: 0.4, q: 0.1}": "[0,0.1,0.2,0.3,0.4]",
		"{distribution: q_uniform, min: 8, max: 40, q: 16}":   "[8,24,40]",
	} {
		p.equal(column(p.planText("program: x\nparameters:\n  a: "+specification).Trials, "a"), json.RawMessage(want))
	}
	p.equal(len(p.planText("program: x\nrun_cap: 5\nseeds: [1, 2]\nparameters: {a: {min: 1, max: 9}}").Trials), 4)
}

func TestIdentity(t *testing.T) {
	p := newProject(t)
	p.write("a.safetensors", "one")
	p.write("b.safetensors", "one")
	p.write("c.safetensors", "two")
	const file = "parameters: {init: a.safetensors}"
	base := p.planText(file).Trials[0]
	for set, want := range map[string][3]bool{ // whether the id, the configuration and the lineage stay
		"name=other": {true, true, true}, "beta=0.75": {true, true, true}, "dtw_band=2": {true, true, true},
		"init=b.safetensors": {true, true, true}, "seed=2": {false, true, false}, "epochs=9": {false, false, true},
		"init=c.safetensors": {}, "init=none": {}, "beta=0.7": {}, "epoch_steps=5": {}, "validate_every=5": {},
	} {
		other := p.planText(file, set).Trials[0]
		if got := [3]bool{other.ID == base.ID, other.Configuration == base.Configuration, other.Lineage == base.Lineage}; got != want {
			t.Errorf("--set %s: got %v, want %v", set, got, want)
		}
	}

	command := p.planText("program: x\nparameters: {a: 3e6, b: c}").Trials[0].ID
	p.equal(p.planText("program: y\nparameters: {b: c, a: 3000000}").Trials[0].ID, command)
	if p.planText("program: x\nparameters: {a: 3e6, b: c}", "name=other").Trials[0].ID == command {
		t.Error("two sweeps share a command's trial")
	}
}

// Results are stored under their ids, so a change here orphans what users have run.
func TestIdentitiesAndDrawsNeverChange(t *testing.T) {
	p := newProject(t)
	s, err := file.Read(workloads, sweeps.Source{Path: "s.yaml", Text: "parameters: {beta: 0.5}"})
	p.check(err)
	facts := workload.FactsOf(s)
	facts.Data.Fingerprint, facts.Data.TrainingImages, facts.Version = "data", 10, 1
	trials, err := grid(s)
	p.check(err)
	for _, method := range []string{"random", "sobol"} {
		trials = append(trials, p.planText("program: x\nrun_cap: 1\nparameters: {a: {min: 1, max: 1000000}}\nmethod: "+method).Trials...)
	}
	p.equal(ids(trials), []string{"1cab488942c30d7a", "4697dbd406997e21", "5703a139c02fa69f"})
}

func TestBuiltins(t *testing.T) {
	p := newProject(t)
	counts := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(workload.Trainer{}.Rules().Builtins)) {
		plan := p.plan(name)
		counts[name] = len(plan.Trials)
		p.equal(plan.Notices, nil)
	}
	for name, want := range map[string]int{"quickstart": 8, "ablation": 33, "reverb": 16, "curricula": 21} {
		p.equal(counts[name], want)
	}
	quickstart := p.plan("quickstart").Sweep
	for _, axis := range []string{"beta", "waveform_loss", "embedding", "container"} {
		p.equal(len(quickstart.Values(axis)), 2)
	}
	small := p.plan("ablation", "image_size=64", "epoch_steps=50", "epochs=8", "seeds=[1,2]").Sweep.Published
	p.equal(small.Differences, []string{
		"epoch_steps 50 (published: 10000)", "image_size 64 (published: 256)",
		"data: synthetic pictures, sounds and rooms (published: ImageNet and FSDnoisy18k)",
	})
	some := p.plan("ablation", "rows=[9,14]", "beta=0.5").Sweep.Published
	p.equal(some.Differences, []string{"beta 0.5 (published: 0.75)", small.Differences[2]})
}

func BenchmarkPlan(b *testing.B) {
	axis := func(n int) (values []float64) {
		for i := range n {
			values = append(values, float64(i+1)/1000)
		}
		return values
	}
	axes, _ := json.Marshal(map[string]any{"beta": axis(100), "lr": axis(100), "lambda": axis(10)})
	for name, head := range map[string]string{"trainer": "", "program": "program: x\n", "random": "method: random\nrun_cap: 50000\n"} {
		b.Run(name, func(b *testing.B) {
			path := b.TempDir() + "/s.yaml"
			if err := os.WriteFile(path, fmt.Appendf(nil, "%sparameters: %s", head, axes), 0o600); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				if plan, err := Prepare(b.Context(), Request{Sweep: path}, Sources{Workloads: workloads}); err != nil || !slices.Contains([]int{50000, 100000}, len(plan.Trials)) {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAnAxisWithoutEffectGetsANotice(t *testing.T) {
	p := newProject(t)
	const file = "parameters:\n  dtw_band: [4, 8]\n  theta: 0.3\n"
	p.mentions(p.planText(file).Notices, "s.yaml:2: dtw_band has no effect")
	p.mentions(p.planText(file, "wet_limit=0.5").Notices, "--set wet_limit=0.5: wet_limit has no effect")
	p.equal(len(p.planText(file, "waveform_loss=[l1,softdtw]").Notices), 0)
}
