package e2e

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// states joins those of a sweep's trials.
func (p *project) states(sweep string) string {
	var states []string
	for _, trial := range p.trials(sweep) {
		states = append(states, trial.State)
	}
	return strings.Join(states, " ")
}

func (p *project) awaitStates(sweep, want string) {
	p.t.Helper()
	eventually(p.t, sweep+" to be "+want, func() bool { return p.states(sweep) == want })
}

func (r *process) awaitNotice(text string) {
	r.t.Helper()
	eventually(r.t, "the notice "+text, func() bool { return strings.Contains(r.stderr.String(), text) })
}

func (r *process) mustExit(status int) outcome {
	r.t.Helper()
	o := r.wait()
	if o.status != status {
		r.t.Fatalf("%s: status %d, want %d", strings.Join(r.cmd.Args, " "), o.status, status)
	}
	return o
}

func TestSteeringARunningSweep(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml", "--set", "x=[1,2]", "--slots", "1")
	p.awaitMoreSteps(2)
	first := p.trials("s")[0].ID
	mustContain(t, p.run("status"), "ablate run", first[:8], "running")
	p.start("rm", "s").mustExit(2)

	p.run("pause", "s.yaml")
	run.awaitNotice("waiting for `ablate resume s`")
	p.awaitStates("s", "queued queued")
	p.run("resume", "s")
	p.awaitStates("s", "running queued")
	p.run("cancel", first[:5])
	p.awaitStates("s", "cancelled running")
	p.run("retry", "s")
	p.awaitStates("s", "queued running")
	eventually(t, "the second trial's first step", func() bool { return p.starts() == 2 })
	p.write("enough", "")
	mustContain(t, run.mustExit(0).stdout, first[:8])
	if p.states("s") != "done done" || strings.Count("\n"+p.read("steps"), "\n1\n") != 2 {
		t.Errorf("trials are %s, with the steps\n%s", p.states("s"), p.read("steps"))
	}

	p.run("rm", "s")
	if left, _ := filepath.Glob(filepath.Join(p.home, "checkpoints", "[^.]*")); len(left) > 0 {
		t.Errorf("rm left %v", left)
	}
	p.start("pause", "s").mustExit(2)
}

func TestAFinishedSweepStartsNoServer(t *testing.T) {
	p := newTickingProject(t)
	p.write("enough", "")
	table := p.run("run", "s.yaml")
	check(t, os.Remove(filepath.Join(p.home, "temporal.log")))
	if again := p.run("run", "s"); again != table || p.read(".ablate/temporal.log") != "" || p.trials("s")[0].Attempts != 1 {
		t.Errorf("the second run printed\n%s\nwith %+v", again, p.trials("s"))
	}
}

func TestARunLeavesInterruptedSweepsAlone(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml")
	p.awaitMoreSteps(1)
	run.interrupt()
	mustContain(t, run.mustExit(130).stderr, "run the same command")
	p.write("enough", "")
	p.run("run", "s.yaml", "--set", "name=other")
	p.awaitStates("s", "queued")
	mustContain(t, p.run("status"), "not running")
}

func TestADivergingTrialFailsAlone(t *testing.T) {
	p := newProject(t)
	p.write("s.yaml", "parameters: {image_size: 64, width: 16, embedding: multichannel, epochs: 1, epoch_steps: 30, validation_size: 2, lr: [1e9, 0.001]}")
	mustContain(t, p.start("run", "s.yaml").mustExit(1).stderr, "diverged", "step")
	if trials := p.trials("s"); p.states("s") != "failed done" || trials[0].Attempts != 1 || !strings.Contains(trials[0].Error, "step") {
		t.Errorf("trials: %+v", trials)
	}
}

func TestALongerTrialEndsAsIfItHadRunStraightThrough(t *testing.T) {
	straight, p := newProject(t), newProject(t)
	longer := []string{"run", "tiny.yaml", "--set", "epochs=2", "--replace"}
	straight.write("tiny.yaml", tinySweep(25))
	straight.run(longer...)
	p.write("tiny.yaml", tinySweep(25))
	p.run("run", "tiny.yaml")
	p.run(longer...)
	sameFindings(t, p.findings("tiny"), straight.findings("tiny"))
	if resumed := p.count(`SELECT count(*) FROM attempts WHERE first_step = 25 AND last_step = 50`); resumed != 3 {
		t.Errorf("%d trials went on from the shorter ones", resumed)
	}
}

func TestAWorkerWithAnotherCheckpointFolderTakesNoTrial(t *testing.T) {
	p := newTickingProject(t)
	p.write("enough", "")
	run := p.start("run", "s.yaml", "--slots", "0")
	p.start("worker", "--checkpoints", t.TempDir()).awaitNotice("not where the coordinator keeps its checkpoints")
	if trial := p.trials("s")[0]; trial.Attempts > 0 {
		t.Errorf("it ran %+v", trial)
	}
	p.start("worker", "--exit-when-idle").mustExit(0)
	run.mustExit(0)
}

func TestAClosedTerminalStopsARunAsCtrlCDoes(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the tests run under nohup")
	}
	p := newTickingProject(t)
	run := p.start("run", "s.yaml")
	p.awaitMoreSteps(1)
	run.signal(syscall.SIGHUP)
	run.signal(syscall.SIGHUP)
	mustContain(t, run.mustExit(130).stderr, "run the same command")
}
