package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// fakeLoggers is a project whose TensorBoard writer does nothing, for what does not depend on the library.
func fakeLoggers(t *testing.T) *project {
	p := pythonCase(t, "same-seed")
	p.write("tensorboardX/__init__.py", "from .writer import SummaryWriter")
	p.write("tensorboardX/writer.py", "class FileWriter: pass\nclass SummaryWriter:\n    logdir = 'runs'\n    def add_scalar(self, *args, **kwargs): pass")
	return p
}

const withWriter = "import json, os, sys, time\nfrom tensorboardX import SummaryWriter\nlog = SummaryWriter().add_scalar\n"

func TestPrintedReportsGetTheSameResultsBesideALogger(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{"reports": `"ablate:", json.dumps({"step": epoch, "loss": loss})`, "patterns": `f"epoch {epoch} loss {loss}"`} {
		p := fakeLoggers(t)
		p.write("train.py", withWriter+`x = json.loads(os.environ["ABLATE_PARAMS"])["x"]
for epoch in 1, 2, 3:
    for batch in range(5):
        log("loss", x, 5 * epoch + batch) # judged by these, the second trial would be stopped
    log("extra", epoch, epoch)
    time.sleep(0.2)
    loss = 10 - x - epoch
    print(`+line+")")
		p.write("s.yaml", "program: train.py\nmetric: loss\nearly_terminate: {min_iter: 2}\nparameters: {x: [1, 2]}\n"+
			map[string]string{"patterns": `patterns: {step: 'epoch (\d+)', loss: 'loss (\S+)'}`}[name])
		p.run("run", "s.yaml", "--slots", "1")
		second := p.trials("s")[1]
		if second.State != "done" || second.Step != 3 {
			t.Errorf("%s: %+v", name, second)
		}
		p.wantCurves("s", second.ID, map[string]string{"loss": "1:7 2:6 3:5", "extra": "1:1 2:2 3:3"})
	}
}

func TestTheLowestRankThatLogsANameHasIt(t *testing.T) {
	t.Parallel()
	p := fakeLoggers(t)
	p.write("train.py", withWriter+`rank = int(os.environ["RANK"])
for step in range(3):
    log("loss", rank + step / 10)
    if rank == 2:
        log("last stage", step, step)`)
	p.write("s.yaml", `{command: [sh, -c, 'for r in 1 0 2; do RANK=$r python train.py; done'], metric: los, parameters: {x: 1}}`)
	p.try("run", "s.yaml")
	trial := p.trials("s")[0]
	mustContain(t, trial.Error, "never reported the sweep's metric los: it reported last stage, loss")
	p.wantCurves("s", trial.ID, map[string]string{"loss": "0:0 1:0.1 2:0.2", "last stage": "0:0 1:1 2:2"})
}

func TestALoggerThatCannotBeFollowedStillWorks(t *testing.T) {
	t.Parallel()
	p := fakeLoggers(t)
	p.write("wandb.py", "def log(values): print('logged', values)")
	p.write("train.py", withWriter+`import wandb
wandb.log({"a": 1})
log(new_signature=1)
log("loss", object(), "no step")
log("loss", 2, 1)`)
	p.run("run", "--", "python", "train.py")
	trial := p.trials("train")[0].ID
	mustContain(t, p.run("logs", trial), "logged {'a': 1}", "cannot follow this version of wandb")
	p.wantCurves("train", trial, map[string]string{"loss": "1:2"})
}

// Each script dies in its fourth epoch, and its next attempt must complete the curve.
func TestACurveHasEachStepOnceAfterAScriptResumes(t *testing.T) {
	t.Parallel()
	const (
		own   = `json.dump(epoch + 1, open("last.json", "w"))`
		print = `print("abl" "ate:", json.dumps({"step": epoch, "loss": epoch}))`
		log   = `log("loss", epoch)`
		die   = `epoch == 3 and first and os._exit(1)`
	)
	for name, c := range map[string]struct {
		lines []string
		start int
	}{
		"printed":               {[]string{print, die, own}, 3},
		"logged, then saved":    {[]string{log, die, own}, 3},
		"saved, then logged":    {[]string{own, log, die}, 4},
		"not resumed":           {[]string{log, `first and log("stale", 1)`, die}, 0},
		"one count starts over": {[]string{`log("batches", 1, epoch - start)`, log, die, own}, 3},
		"cut short":             {[]string{log, `epoch == 3 and first and open("last.json", "w")`, die, own}, 0},
		"the newest is cut":     {[]string{print, `open(f"state{epoch}.json", "w").write("" if epoch == 3 and first else str(epoch + 1))`, "time.sleep(0.05)", die}, 3},
		"a worker checkpoint":   {[]string{log, die, `json.dump(epoch + 1, open(saved, "w"))`, `print("abl" 'ate: {"checkpoint": true}')`, "input()"}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := fakeLoggers(t)
			p.write("train.py", withWriter+`import glob
first, saved = not os.path.exists("ran"), os.environ["ABLATE_CHECKPOINT_DIR"] + "/epoch"
open("ran", "w")
found = sorted(glob.glob("last.json") + glob.glob("state*.json") + glob.glob(saved))
start = json.load(open(found[-1])) if found else 0
print("from", start)
for epoch in range(start, 6):
    time.sleep(0.4)  # training, by which a call is told to lie before a save or after it
    `+strings.Join(c.lines, "\n    "))
			p.run("run", "--set", "metric=loss", "--set", "retries=1", "--", "python", "train.py")
			trial := p.trials("train")[0].ID
			mustContain(t, p.run("logs", trial, "--attempt", "2"), fmt.Sprintln("from", c.start))
			want := map[string]string{"loss": "0:0 1:1 2:2 3:3 4:4 5:5"}
			if name == "one count starts over" {
				want["batches"] = "0:1 1:1 2:1"
			}
			p.wantCurves("train", trial, want)
		})
	}
}

func TestCheckpointsComeBackIfTheyWereNotTheCause(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\n[ -e ran ] || { touch ran 1.pt 2.pt; exit 1; }\necho 'the data is corrupt'; exit 1")
	p.try("run", "--set", "retries=1", "--", "./trial.sh")
	if files := p.run("files", p.trials("trial")[0].ID); !strings.Contains(files, "1.pt") || !strings.Contains(files, "2.pt") || strings.Contains(files, "~") {
		t.Errorf("files:\n%s", files)
	}
}

func TestOneLinePassesParametersAndSeeds(t *testing.T) {
	t.Parallel()
	p := fakeLoggers(t)
	p.write("train.py", withWriter+`import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float)
parser.add_argument("--seed", type=int)
args = parser.parse_args()
log("loss", args.lr * args.seed)
held = b"x" * 200_000_000
while time.process_time() < 0.2: pass`)
	table := p.run("run", "--set", "lr=[0.1,0.01]", "--set", "seeds=[1,2,3]", "--", "python", "train.py")
	if mustContain(t, table, "0.20", "0.02"); strings.Contains(table+p.run("trials", "train", "--format", "json")+p.run("table", "train", "--columns", "*"), "sys/") {
		t.Errorf("sys/ metrics are shown unasked:\n%s", table)
	}
	var trials []trialRow
	p.json(&trials, "trials", "train", "--columns", "sys/*")
	used := func(name string) float64 { value, _ := trials[5].Metrics["sys/"+name].(float64); return value }
	if used("peak_memory_mb") < 200 || used("peak_memory_mb") > 300 || used("cpu_seconds") < 0.19 || used("seconds") <= 0 {
		t.Errorf("used: %v", trials[5].Metrics)
	}
}

func TestPyTorchsCountOfGPUMemoryIsKept(t *testing.T) {
	t.Parallel()
	p := fakeLoggers(t)
	p.write("torch/__init__.py", "from . import cuda, serialization")
	p.write("torch/serialization.py", "")
	p.write("torch/cuda.py", "is_initialized, device_count, max_memory_reserved = lambda: True, lambda: 2, lambda device: 3_000_000")
	p.write("train.py", "import torch")
	p.run("run", "--", "python", "train.py")
	mustContain(t, p.run("table", "train", "--columns", "sys/gpu_memory_mb", "--format", "csv"), ",6")
}

func TestAScriptResumesByItselfOnAnotherMachine(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "-m", "true").Run() != nil {
		t.Skip("the home cannot be hidden without a mount namespace")
	}
	p := fakeLoggers(t)
	p.write("train.py", withWriter+`start = json.load(open("last.json")) if os.path.exists("last.json") else 0
print("from", start)
for epoch in range(start, 6):
    log("loss", epoch)
    time.sleep(600 if epoch == 3 and start == 0 else 0)
    json.dump(epoch + 1, open("last.json", "w"))`)
	p.env = append(p.env, "ABLATE_CHECKPOINTS="+t.TempDir())
	run := p.start("run", "--slots", "0", "--", "python", "train.py")
	p.awaitCoordinator()
	worker := func() *process {
		other := t.TempDir()
		check(t, os.WriteFile(filepath.Join(other, "coordinator.json"), []byte(p.read(".ablate/coordinator.json")), 0o600))
		check(t, os.Link(filepath.Join(p.home, "lock"), filepath.Join(other, "lock")))
		return p.startProgram("unshare", "-m", "sh", "-c", `mount -t tmpfs none .ablate && exec "$@"`, "sh", binary, "worker", "--home", other)
	}
	first := worker()
	eventually(t, "step 3", func() bool { steps, _, _ := p.progress("train"); return steps == 3 })
	first.signal(syscall.SIGTERM)
	first.mustExit(0)
	worker()
	run.mustExit(0)
	trial := p.trials("train")[0].ID
	mustContain(t, p.run("logs", trial), "from 3")
	p.wantCurves("train", trial, map[string]string{"loss": "0:0 1:1 2:2 3:3 4:4 5:5"})
}
