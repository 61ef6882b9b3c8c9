package plan

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
	"ablate/trainer/workload"
)

func (p project) writePicture(path string, shade uint8) {
	picture := image.NewGray(image.Rect(0, 0, 64, 64))
	picture.Pix[0] = shade
	var content bytes.Buffer
	p.check(png.Encode(&content, picture))
	p.write(path, content.String())
}

func (p project) writePictures(folder string) {
	for i := range uint8(5) {
		p.writePicture(fmt.Sprintf("%s/%d.png", folder, i), i)
	}
}

func TestAStoredSweepKeepsItsSettings(t *testing.T) {
	p := newProject(t)
	first := p.plan("ablation", "image-size=64", "epochs=1", "seed=1")
	p.finish(first)

	more := p.plan("ablation", "seeds=[1,2,3]")
	p.check(more.Dropped())
	p.equal([]any{len(more.Trials), more.Trials[0].ID}, []any{99, first.Trials[0].ID})
	p.equal(more.Sweep.Set, []string{"image_size=64", "epochs=1", "seeds=[1,2,3]"})
	p.mentions(more.Notices, "kept from the stored sweep: --set image_size=64 --set epochs=1")

	p.mentions(p.plan("ablation", "epochs=2").Dropped(), "drop 33 finished trials", "epochs was 1, and is now 2", "--replace")
	unset, err := p.prepare(Request{Sweep: "ablation", Unset: []string{"image_size"}})
	p.check(err)
	p.mentions(unset.Dropped(), "image_size was 64, and is now 256")

	copied := p.plan("ablation", "name=longer", "epochs=2")
	p.check(copied.Dropped())
	p.equal(copied.Sweep.Set, []string{"image_size=64", "seed=1", "name=longer", "epochs=2"})
	p.finish(copied)
	p.equal(ids(p.plan("longer").Trials), ids(copied.Trials))
	p.equal(ids(p.plan("ablation", "name=longer").Trials), ids(copied.Trials))
}

func TestEditingAFile(t *testing.T) {
	p := newProject(t)
	p.finish(p.planText("parameters: {beta: [0.1, 0.2]}", "lr=0.5"))
	p.check(p.planText("parameters: {beta: [0.3, 0.2, 0.1]}").Dropped())
	p.mentions(p.planText("parameters: {beta: [0.2]}").Dropped(), "drop 1 finished trial", "beta was 0.1, and is now 0.2")

	byName := p.plan("s")
	p.equal(len(byName.Trials), 2)
	p.mentions(byName.Notices, "s.yaml has changed since s was stored")

	p.write("other/s.yaml", "parameters: {beta: [0.1, 0.2], batch: 1}")
	other := p.plan("other/s.yaml")
	p.equal(other.Sweep.Set, nil)
	p.mentions(other.Dropped(), "another file of the same name")

	p.stored["s"].Trials[0].Finished = false
	p.check(p.plan("s.yaml").Dropped())
}

func TestAStoredSweepKeepsItsData(t *testing.T) {
	p := newProject(t)
	p.writePictures("study/photos")
	p.write("study/s.yaml", "data: {images: photos}")
	first := p.plan("study/s.yaml")
	p.finish(first)

	p.writePicture("study/photos/new.png", 99)
	p.equal(ids(p.plan("study/s.yaml").Trials), ids(first.Trials))
	refreshed, err := p.prepare(Request{Sweep: "s", RefreshData: true})
	p.check(err)
	p.mentions(refreshed.Dropped(), "other data", "new.png")

	p.writePicture("study/photos/0.png", 77)
	p.mentions(p.plan("s").Dropped(), "other data", "0.png")
	p.refused("data: {images: study/photos}\nparameters: {curriculum: constant}", "s.yaml:2: the constant curriculum needs room responses")
}

func TestAProjectCanMoveWithItsHome(t *testing.T) {
	p := newProject(t)
	top, err := os.Getwd()
	p.check(err)
	p.writePictures("old/photos")
	p.Chdir("old")
	first := p.planText("parameters: {lr: 1}", "data.images="+filepath.Join(top, "old/photos"))
	p.finish(first)
	p.check(os.Rename(filepath.Join(top, "old"), filepath.Join(top, "new")))
	p.Chdir(filepath.Join(top, "new"))
	for _, sweep := range []string{"s", "s.yaml"} {
		moved := p.plan(sweep)
		p.equal([]any{ids(moved.Trials), moved.Sweep.Dir}, []any{ids(first.Trials), filepath.Join(top, "new")})
	}
}

func TestACopiedProjectRunsItsOwnFiles(t *testing.T) {
	p := newProject(t)
	top, err := os.Getwd()
	p.check(err)
	p.write("old/t.py", "")
	p.Chdir("old")
	p.finish(p.planText("program: t.py\nparameters: {a: 1}", "a=2"))
	p.check(os.CopyFS(filepath.Join(top, "copy"), os.DirFS(".")))
	p.Chdir(filepath.Join(top, "copy"))
	p.equal(p.plan("s").Sweep.Dir, filepath.Join(top, "copy"))
	p.equal(p.planText("program: t.py\nparameters: {a: 1} # edited").Sweep.Set, []string{"a=2"})

	p.check(os.Mkdir(filepath.Join(top, "backup"), 0o700)) // of the home alone
	p.Chdir(filepath.Join(top, "backup"))
	p.equal(p.plan("s").Sweep.Dir, filepath.Join(top, "old"))
}

func TestAnotherTrainerVersion(t *testing.T) {
	p := newProject(t)
	old := p.plan("quickstart")
	workload.FactsOf(old.Sweep).Version--
	var err error
	old.Trials, err = grid(old.Sweep)
	p.check(err)
	p.finish(old)
	p.mentions(p.plan("quickstart").Dropped(), "drop 8 finished trials", "another trainer version")
}

func TestOpenGivesTheSweepBack(t *testing.T) {
	p := newProject(t)
	p.write("w.safetensors", "weights")
	plan := p.planText(designFile, "init=w.safetensors", "timeout=1h")
	definition := plan.Sweep.Definition()
	p.check(os.Remove("w.safetensors"))
	opened, err := file.Open(workloads, "", definition)
	p.check(err)
	trials, err := grid(opened)
	p.check(err)
	whole := func(s *sweeps.Sweep) []any {
		return []any{s.Summary, s.RunCap, s.Dir, s.Timeout, s.Retries, s.GPUs, s.GPUOnly, s.Setup.Facts(), s.Definition()}
	}
	p.equal([]any{trials, whole(opened)}, []any{plan.Trials, whole(plan.Sweep)})

	_, err = file.Open(workloads, "", []byte(strings.Replace(string(definition), `"format":2`, `"format":3`, 1)))
	if p.mentions(err, "newer ablate"); !usage.Is(err) {
		t.Error("not a usage error")
	}
}

func TestSingleRunsAConfigurationAgain(t *testing.T) {
	p := newProject(t)
	p.writePictures("photos")
	for _, text := range []string{
		"method: random\nrun_cap: 2\nseeds: [4, 5]\ndata: {images: photos}\nparameters: {lr: {min: 1e-6, max: 1e-5}, channel: waveform}",
		"parameters: {curriculum: piecewise, wet_points: [[0, 0], [1, 1]], seed: [3, 9], epoch_steps: 3e6}",
		nestedFile + `  odd: {value: ["yes", "1", 1.0, "le-5", "a: #\n\a'", None, "None", é]}` + "\n  'a b': {value: []}\nseeds: [7, 8]\ntimeout: 1.5\ngpus: 2",
		"command: [sh, -c, 'echo $0', '${args}']\npatterns: {loss: '(\\S+)'}\ninputs: '*.py'\nretries: 0\nparameters: {seed: [1, 2]}",
		"command: ['true']\nseeds: [1, 2]\nresources: {cpus: 2, memory: 1.5GB, gpus: 0.25}",
		"command: ['true']\nseeds: [1, 2]\nresources: {memory: 1234MiB, gpus: 0}",
	} {
		plan := p.planText(text)
		trials := plan.Trials[:2]
		written, err := file.Single(plan.Sweep, "s", trials[0].Params, []int64{trials[0].Seed, trials[1].Seed})
		p.check(err)
		again := p.planText(written)
		limits := func(s *sweeps.Sweep) []any {
			return []any{command.ProgramOf(s), s.Timeout, s.Retries, s.Need, s.Metric}
		}
		p.equal([]any{ids(again.Trials), paramsOf(again.Trials), limits(again.Sweep)}, []any{ids(trials), paramsOf(trials), limits(plan.Sweep)})
	}
}

func TestPathsStartFromTheRequestsFolder(t *testing.T) {
	p := newProject(t)
	p.write("study/sweeps/s.yaml", "program: train.py\nparameters: {a: 1}")
	p.write("study/train.py", "")
	p.writePictures("study/photos")
	dir, err := filepath.Abs("study")
	p.check(err)
	program, err := p.prepare(Request{Dir: dir, Sweep: "sweeps/s.yaml"})
	p.check(err)
	p.equal(program.Sweep.Setup.Workdir(), dir)
	builtin, err := p.prepare(Request{Dir: dir, Sweep: "wav", Set: []string{"data.images=photos"}})
	p.check(err)
	p.equal(builtin.Sweep.Dir, dir)
	_, err = p.prepare(Request{Dir: dir, Sweep: "sweeps/s.yml"})
	p.mentions(err, "did you mean sweeps/s.yaml?")
}
