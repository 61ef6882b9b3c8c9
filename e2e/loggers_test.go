package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// loggersProject is a copy of a folder whose `python` has the real loggers. Its commands see no network but loopback.
func loggersProject(t *testing.T, folder string) *project {
	t.Helper()
	python := needVariable(t, "ABLATE_TEST_LOGGERS")
	launcher := []string{"unshare", "--net", "--map-root-user", "sh", "-c", `ip link set lo up && exec "$@"`, "-"}
	if exec.Command(launcher[0], append(launcher[1:], "true")...).Run() != nil {
		t.Skip("cannot make a network namespace")
	}
	p := copyProject(t, folder)
	p.prependPath(filepath.Dir(python))
	p.launcher = launcher
	p.env = append(p.env, "HOME="+t.TempDir(), "NETRC=", "WANDB_API_KEY=", "WANDB_ERROR_REPORTING=false", "MLFLOW_DISABLE_TELEMETRY=true", "HF_HUB_OFFLINE=1")
	return p
}

// curves spells each of a trial's curves as "step:value …".
func (p *project) curves(sweep, trial string) map[string]string {
	curves := map[string]string{}
	for _, m := range p.metrics(sweep) {
		if m.Trial == trial {
			curves[m.Name] = strings.TrimSpace(fmt.Sprintf("%s %d:%v", curves[m.Name], m.Step, m.Value))
		}
	}
	return curves
}

func (p *project) wantCurves(sweep, trial string, want map[string]string) {
	p.t.Helper()
	if got := p.curves(sweep, trial); fmt.Sprint(got) != fmt.Sprint(want) {
		p.t.Errorf("curves:\n got %q\nwant %q\n%s", got, want, p.run("logs", trial))
	}
}

// Each example's first trial is killed at its fifth epoch, and its second, which learns nothing, is stopped.
func TestLoggerExamples(t *testing.T) {
	t.Parallel()
	slots := make(chan struct{}, 2) // these keep a core busy
	for _, example := range []struct {
		name, metric  string
		first, stride int64
		redone        string // epochs of the second attempt
	}{
		{"transformers", "eval_loss", 4, 4, "4"}, {"keras", "val_loss", 0, 1, "4"}, {"lightning", "val_loss", 31, 32, "4"}, {"mlflow", "val_loss", 0, 1, "4"},
		{"wandb", "val_loss", 0, 1, "4"}, {"tensorboard", "val_loss", 0, 1, "4"}, {"hydra", "val_loss", 0, 1, "8"},
	} {
		t.Run(example.name, func(t *testing.T) {
			t.Parallel()
			p, gate := loggersProject(t, "../examples/"+example.name), t.TempDir()
			slots <- struct{}{}
			defer func() { <-slots }()
			if output, _ := p.command("grep", "-ri", "ablate", ".").Output(); len(output) > 0 {
				t.Errorf("the example knows of ablate: %s", output)
			}
			hook, err := filepath.Abs("testdata/loggers/gate")
			check(t, err)
			p.env = append(p.env, "GATE="+gate, "PYTHONPATH="+hook)
			command := []string{"run", "sweep.yaml", "--set", "width=16"}
			if example.name == "hydra" {
				command = []string{"run", "conf/config.yaml", "--set", "model.width=16", "--set", "program=train.py", "--set", "metric=val_loss", "--set", "early_terminate.min_iter=3"}
			}
			command = append(command, "--set", "name=s", "--set", "lr=[0.01,0.0000001]", "--set", "epochs=8", "--slots", "1")
			run := p.start(command...)
			eventually(t, "five values while the script still runs", func() bool {
				trials := p.trials("s")
				return !run.running() || len(trials) > 0 && trials[0].Step >= example.first+4*example.stride && strings.Count(p.curves("s", trials[0].ID)[example.metric], ":") == 5
			})
			run.kill()
			p.run(command...)
			trials, steps := p.trials("s"), []int64{}
			for _, m := range p.metrics("s") {
				if m.Trial == trials[0].ID && m.Name == example.metric {
					steps = append(steps, (m.Step-example.first)/example.stride)
				}
			}
			redone, _ := os.ReadFile(filepath.Join(gate, trials[0].ID))
			if trials[0].State != "done" || trials[0].Attempts != 2 || fmt.Sprint(steps) != "[0 1 2 3 4 5 6 7]" || string(redone) != example.redone || trials[1].State != "stopped" {
				t.Errorf("epochs %v, %s of them after the kill\n%+v\n%s", steps, redone, trials, p.run("logs", trials[0].ID))
			}
			if log := p.run("logs", trials[0].ID); strings.Contains(log, "[ablate]") {
				t.Errorf("the log has a complaint:\n%s", log)
			}
		})
	}
}

func TestLoggersTogether(t *testing.T) {
	t.Parallel()
	p := loggersProject(t, "testdata/loggers")
	p.env = append(p.env, "TEST_USER=someone", "MLFLOW_TRACKING_URI=mlruns")
	p.write("s.yaml", "metric: {name: val/score, goal: maximize}\nrows: [{}, {lr: 2.0, width: 64}]")
	p.run("run", "s.yaml", "--", "python", "all.py")
	trial := p.trials("s")[0].ID
	p.wantCurves("s", trial, map[string]string{
		"early": "0:1 1:2 2:3", "twice": "0:1 1:2 2:3 3:9", "nested.a": "0:1 1:2 2:3", "odd": "0:NaN 1:NaN 2:NaN", "epoch": "1:1 2:2 3:3", "val/score": "1:1 2:3 3:2",
		"stepless": "0:1 1:2 2:3", "train/error": "1:1 2:2 3:3", "val/error": "1:-1 2:-2 3:-3", "pair/a": "10:1 20:2 30:3", "final": "3:7", "best": "3:5", "objective": "3:2",
	})
	mustContain(t, p.run("table", "s", "--format", "csv", "--columns", "lr,width,double,max_tokens,dropout,momentum,depth,val/score"),
		",1,32,32,64,0.25,0.9,3,", ",2,64,64,64,0.25,0.9,3,")
	mustContain(t, p.run("table", "s", "--format", "markdown", "--columns", "lr,val/score"), "| 1 | 3 |", "| 2 | **6** |") // the best, as define_metric asked
	stored := p.startProgram("python", "-c", `import sqlite3
db = sqlite3.connect(".ablate/results.db")
print(db.execute("SELECT DISTINCT name FROM media ORDER BY name").fetchall(), db.execute("SELECT value FROM texts").fetchall())`).wait().stdout
	mustContain(t, stored, "[('grid',), ('map',), ('sample',)]")
	for _, secret := range []string{"abcd1234efgh", "someone", "hunter2222"} {
		if strings.Contains(stored, secret) {
			t.Errorf("%s is stored: %s", secret, stored)
		}
	}
	mustContain(t, p.run("files", trial), "wandb/offline-run-", "mlruns/0/", "runs/train/events.out.tfevents")
}

func TestLoggersStillReachTheirServices(t *testing.T) {
	t.Parallel()
	p := loggersProject(t, "testdata/loggers")
	p.write("train.py", `import mlflow, wandb
wandb.init(project="p", settings=wandb.Settings(console="off", x_disable_meta=True, x_disable_stats=True))
for step in range(3):
    wandb.log({"loss": step + 0.5})
    mlflow.log_metric("loss", step + 0.5, step=10 * step)`)
	o := p.startProgram("python", "services.py", t.TempDir(), binary, "run", "--set", "x=1", "--", "python", "train.py").wait()
	mustContain(t, o.stdout, "W&B: [0.5, 1.5, 2.5]", "MLflow: [0.5, 1.5, 2.5]")
	p.wantCurves("train", p.trials("train")[0].ID, map[string]string{"loss": "0:0.5 1:1.5 2:2.5"})
}

func TestLoggersInAScriptThatDiesWhileItSaves(t *testing.T) {
	t.Parallel()
	p := loggersProject(t, "testdata/loggers")
	p.write("train.py", `import os, time, torch, wandb
class Fatal:
    def __reduce__(self): os._exit(1)
run = wandb.init(mode="disabled")
start = torch.load("last.pt") if os.path.exists("last.pt") else 0
for epoch in range(start, 4):
    time.sleep(1)  # training, by which a call is told to lie before a save or after it
    wandb.log({"loss": epoch})
    torch.save(Fatal() if epoch == 2 and start == 0 else epoch + 1, "last.pt")
run.summary["start"] = start`)
	p.run("run", "--", "python", "train.py")
	p.wantCurves("train", p.trials("train")[0].ID, map[string]string{"loss": "0:0 1:1 2:2 3:3", "start": "3:2"})
}
