package e2e

import (
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"syscall"
	"testing"
)

const scriptSweep = `name: s
program: ./trial.sh
command: ["${env}", "${program}", "${args_no_hyphens}"]
`

// sharingSweep starts the script in the project itself, where the test and the trials leave each other files.
const sharingSweep = scriptSweep + "shared: [.]\n"

func TestEachProgramFailsAlone(t *testing.T) {
	p := newProject(t)
	p.write("study/trial.sh", `#!/bin/sh
echo "in $(basename "$PWD") with $1"
case $1 in
*flaky) [ -e tried ] || { touch tried; exit 1; } ;;
*broken) echo "KeyError: 'x'" >&2; exit 7 ;;
*slow) sleep 600 ;;
*nan) echo 'ablate: {"loss": NaN}'; exit ;;
*mute) exit ;;
esac
echo 'ablate: {"step": 3, "loss": 9}'; echo 'ablate: {"step": 3, "loss": 0.5}'`)
	p.write("study/s.yaml", scriptSweep+`metric: {name: loss}
retries: 1
timeout: 2s
parameters: {kind: ["$(touch hacked); x", flaky, broken, slow, "nan", mute]}`)
	if o := p.try("run", "study/s.yaml", "--slots", "2"); o.status != 1 {
		t.Errorf("status %d", o.status)
	}
	trials := p.trials("s")
	for i, want := range []trialRow{
		{State: "done", Attempts: 1, Metrics: map[string]any{"loss": 0.5}},
		{State: "done", Attempts: 2, Metrics: map[string]any{"loss": 0.5}},
		{State: "failed", Attempts: 2, Error: "exit status 7: KeyError: 'x'"},
		{State: "failed", Attempts: 2, Error: "timed out after 2s"},
		{State: "done", Attempts: 1, Metrics: map[string]any{"loss": "NaN"}},
		{State: "failed", Attempts: 1, Error: "never reported the sweep's metric loss"},
	} {
		if got := trials[i]; got.State != want.State || got.Attempts != want.Attempts || !strings.Contains(got.Error, want.Error) || got.Metrics["loss"] != want.Metrics["loss"] {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	mustContain(t, p.run("logs", trials[0].ID[:6]), "in study with kind=$(touch hacked); x\n")
	if log := p.run("logs", trials[2].ID); strings.Count(log, "KeyError") != 2 {
		t.Errorf("the log of two attempts:\n%s", log)
	}
}

func TestAMissingProgramStopsTheSweep(t *testing.T) {
	p := newProject(t)
	p.write("s.yaml", scriptSweep+"parameters: {x: {min: 1, max: 500}}\nmethod: grid")
	o := p.try("run", "s.yaml")
	mustContain(t, o.stderr, "trial.sh")
	if _, attempts, _ := p.progress("s"); o.status == 0 || attempts > 100 {
		t.Errorf("status %d after %d attempts", o.status, attempts)
	}
}

func TestNoGrandchildOutlivesAKilledWorker(t *testing.T) {
	needProgram(t, "setsid")
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\ntrap '' TERM HUP\nsetsid sh -c 'sleep 601 &'\nsleep 602 &\necho >started\nwait")
	p.write("s.yaml", sharingSweep+"parameters: {x: 1}")
	run := p.start("run", "s.yaml")
	eventually(t, "the trial to start", func() bool { return p.read("started") != "" })
	if family := p.processes(); len(family) < 5 {
		t.Errorf("found only %v", family)
	}
	run.kill()
	p.awaitNothingLeft()
}

func TestNoGrandchildOutlivesAWorkerKilledWithItsSupervisor(t *testing.T) {
	needProgram(t, "setsid")
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\n[ -e supervisor ] && exit\nsetsid sh -c 'sleep 601 &'\nsleep 602 &\necho $PPID >supervisor\nwait")
	p.write("s.yaml", sharingSweep+"parameters: {x: 1}")
	t.Cleanup(func() {
		for pid := range p.processes() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	run := p.start("run", "s.yaml", "--slots", "1")
	eventually(t, "the trial to start", func() bool {
		return strings.Count(fmt.Sprint(p.processes()), ":sleep 60") == 2 && p.read("supervisor") != ""
	})
	run.signal(syscall.SIGSTOP) // so that neither sees the other go
	check(t, exec.Command("sh", "-c", "kill -9 "+p.read("supervisor")).Run())
	run.kill()
	eventually(t, "the program's group to go", func() bool { return !strings.Contains(fmt.Sprint(p.processes()), "sleep 602") })
	p.run("run", "s.yaml")
	p.awaitNothingLeft()
}

func TestShellExample(t *testing.T) {
	p := copyProject(t, "../examples/shell")
	p.run("run", "sweep.yaml")
	if trials := p.trials("shell"); len(trials) != 3 || trials[2].Step != 20 || trials[2].Metrics["loss"] != 0.0 {
		t.Errorf("trials: %+v", trials)
	}
}

// killAndResume kills a run of one trial soon after a step, and runs it again.
func killAndResume(p *project, sweep string, step int64, command ...string) trialRow {
	run := p.start(command...)
	eventually(p.t, "a live report", func() bool {
		steps, _, _ := p.progress(sweep)
		return steps > step || !run.running()
	})
	run.kill()
	p.run(command...)
	trial := p.trials(sweep)[0]
	mustContain(p.t, p.run("logs", trial.ID, "--attempt", "2"), "resuming from the checkpoint of step")
	return trial
}

func TestPyTorchExampleResumes(t *testing.T) {
	command := []string{"run", "sweep.yaml", "--set", "lr=0.03", "--set", "width=64", "--set", "epochs=50"}
	undisturbed, p := pythonExample(t, "pytorch", "torch"), pythonExample(t, "pytorch", "torch")
	undisturbed.run(command...)
	trial := killAndResume(p, "spirals", 2, command...)
	if got, want := p.metrics("spirals"), undisturbed.metrics("spirals"); len(got) != 100 || !reflect.DeepEqual(got, want) {
		t.Errorf("after a kill:\n%v\nundisturbed:\n%v", got, want)
	}
	if accuracy, _ := trial.Metrics["val_accuracy"].(float64); accuracy < 0.9 {
		t.Errorf("it reached an accuracy of %v", accuracy)
	}
}
