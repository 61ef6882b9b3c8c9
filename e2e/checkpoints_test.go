package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// starts counts how often the ticking trial began from nothing.
func (p *project) starts() int { return strings.Count("\n"+p.read("steps"), "\n1\n") }

func TestStorageThatIsNotMountedCostsNoWork(t *testing.T) {
	p := newTickingProject(t)
	disk, point, folder := t.TempDir(), t.TempDir(), filepath.Join(p.home, "checkpoints")
	check(t, os.Mkdir(p.home, 0o700))
	show := func(target string) {
		check(t, os.Symlink(target, folder+".new"))
		check(t, os.Rename(folder+".new", folder))
	}
	show(disk)
	run := p.start("run", "s.yaml")
	p.awaitMoreSteps(3)
	run.kill()
	p.awaitNothingLeft()

	show(point)
	run = p.start("run", "s.yaml")
	if eventually(t, "a refusal", func() bool { return !run.running() || p.starts() > 1 }); p.starts() > 1 {
		t.Fatal("the trial started over")
	}
	mustContain(t, run.mustExit(2).stderr, "is its storage mounted?", "--checkpoints-gone")

	show(disk)
	run = p.start("run", "s.yaml")
	p.awaitMoreSteps(2)
	show(point) // under a running trial, and then under one that resumes
	run.awaitNotice("mount it again")
	p.run("pause", "s")
	p.awaitStates("s", "queued")
	p.run("resume", "s")
	p.awaitStates("s", "running")
	show(disk)
	if p.awaitMoreSteps(3); p.starts() != 1 {
		t.Errorf("the trial began %d times", p.starts())
	}
}

func TestDeletedCheckpointsHaveAWayOn(t *testing.T) {
	p := newTickingProject(t)
	folder := filepath.Join(p.home, "checkpoints")
	startsOver := func(flags ...string) {
		t.Helper()
		before, run := p.starts(), p.start(append([]string{"run", "s.yaml"}, flags...)...)
		eventually(t, "the trial to start over", func() bool { return p.starts() > before || !run.running() })
		p.awaitMoreSteps(2)
		run.interrupt()
		run.mustExit(130)
	}
	startsOver()
	check(t, os.RemoveAll(filepath.Join(folder, p.trials("s")[0].ID)))
	startsOver()
	check(t, os.RemoveAll(folder))
	log := filepath.Join(p.home, "temporal.log") // a start that gets no further than making the folder
	check(t, errors.Join(os.Remove(log), os.Mkdir(log, 0o700)))
	p.start("run", "s.yaml").mustExit(1)
	check(t, errors.Join(os.Remove(log), os.Chmod(folder, 0o700)))
	startsOver()
	check(t, os.RemoveAll(folder))
	check(t, os.Mkdir(folder, 0o700))
	p.start("run", "s.yaml").mustExit(2)
	startsOver("--checkpoints-gone")
	check(t, errors.Join(os.RemoveAll(folder), os.Symlink("nowhere", folder)))
	mustContain(t, p.start("run", "s.yaml", "--checkpoints-gone").mustExit(2).stderr, "remove the link")
}

func TestWhatAWorkerWritesAfterItWasGivenUpOnIsRemoved(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml", "--slots", "0", "--lost-after", "6s")
	late := p.start("worker", "--slots", "1")
	p.awaitMoreSteps(2)
	late.signal(syscall.SIGSTOP)
	p.start("worker", "--slots", "1", "--exit-when-idle")
	eventually(t, "a second attempt", func() bool { return p.trials("s")[0].Attempts == 2 })
	p.run("cancel", "s")
	run.mustExit(1)

	files := func() int {
		found, _ := filepath.Glob(filepath.Join(p.home, "checkpoints", "*", "*"))
		return len(found)
	}
	late.signal(syscall.SIGCONT) // with nobody to tell it to stop
	p.awaitMoreSteps(3)
	late.kill()
	kept := p.count(`SELECT count(*) FROM checkpoints`)
	if files() <= kept {
		t.Fatal("it left nothing behind")
	}
	if p.run("run", "s.yaml", "--set", "name=other", "--set", "command=['true']"); files() != kept {
		t.Errorf("%d files for %d checkpoints", files(), kept)
	}
}
