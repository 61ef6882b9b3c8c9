package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestAKilledSweepEndsAsAnUndisturbedOne(t *testing.T) {
	const steps = 200
	undisturbed := newProject(t)
	undisturbed.write("tiny.yaml", tinySweep(steps))
	undisturbed.run("run", "tiny.yaml", "--slots", "1") // so its trials also have other numbers of threads
	want := undisturbed.findings("tiny")

	p := newProject(t)
	p.write("tiny.yaml", tinySweep(steps))
	command := []string{"run", "tiny.yaml", "--slots", "2", "--checkpoint-every", "100ms"}
	runUntil := func(total int64) *process {
		run := p.start(command...)
		eventually(t, "progress", func() bool {
			done, _, _ := p.progress("tiny")
			return done >= total && len(newestCheckpoints(filepath.Join(p.home, "checkpoints"), steps)) > 0 || !run.running()
		})
		if !run.running() {
			t.Fatal("the sweep ended before it could be disturbed")
		}
		return run
	}

	runUntil(40).kill()
	p.awaitNothingLeft()
	for _, reader := range []string{"trials", "plan"} {
		if shown := p.run(reader, "tiny"); strings.Contains(shown, "running") {
			t.Errorf("after SIGKILL, %s shows\n%s", reader, shown)
		}
	}

	run := runUntil(120)
	run.interrupt()
	if status := run.wait().status; status != 130 {
		t.Errorf("Ctrl-C gave status %d", status)
	}
	p.awaitNothingLeft()
	for _, trial := range p.trials("tiny") {
		saved, _ := filepath.Glob(filepath.Join(p.home, "checkpoints", trial.ID, "*-step"+strconv.FormatInt(trial.Step, 10)+"-*.tar"))
		if trial.State == "running" || trial.Step > 0 && len(saved) == 0 {
			t.Errorf("after Ctrl-C, trial %s is %s at step %d, with the checkpoints %v", trial.ID, trial.State, trial.Step, saved)
		}
	}

	for _, file := range newestCheckpoints(filepath.Join(p.home, "checkpoints"), steps) {
		check(t, os.Truncate(file, 5000))
	}
	runUntil(300).kill()

	p.run(command...)
	sameFindings(t, p.findings("tiny"), want)

	_, attempts, _ := p.progress("tiny")
	p.run(command...)
	if _, after, _ := p.progress("tiny"); after != attempts {
		t.Errorf("running a finished sweep made %d attempts", after-attempts)
	}
	p.awaitNothingLeft()
}
