package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// awaitCoordinator waits until a command would find the home's coordinator, and not become one itself.
func (p *project) awaitCoordinator() {
	eventually(p.t, "the coordinator", func() bool {
		return p.command("grep", "-q", `"ready": true`, filepath.Join(p.home, "coordinator.json")).Run() == nil
	})
}

// ticking reports and checkpoints until the file "enough" appears, and notes each step in "steps".
const ticking = `#!/bin/sh
n=$(cat "$ABLATE_CHECKPOINT_DIR/n" 2>/dev/null)
until [ -e enough ]; do
	n=$((n + 1)); echo $n >"$ABLATE_CHECKPOINT_DIR/n"; echo $n >>steps
	echo "ablate: {\"step\": $n, \"n\": $n, \"checkpoint\": true}"; read ok
	sleep 0.2
done`

func newTickingProject(t *testing.T) *project {
	t.Parallel() // these tests mostly wait
	p := newProject(t)
	p.write("trial.sh", ticking)
	p.write("s.yaml", sharingSweep+"retries: 0\nparameters: {x: 1}")
	return p
}

func (p *project) awaitMoreSteps(n int) {
	want := strings.Count(p.read("steps"), "\n") + n
	eventually(p.t, "more steps", func() bool { return strings.Count(p.read("steps"), "\n") >= want })
}

// The coordinator stays away for longer than --lost-after, or than ABLATE_TEST_ABSENCE, such as 5m.
func TestWorkGoesOnWhileTheCoordinatorIsAway(t *testing.T) {
	absence, err := time.ParseDuration(cmp.Or(os.Getenv("ABLATE_TEST_ABSENCE"), "8s"))
	check(t, err)
	p := newTickingProject(t)
	command := []string{"run", "s.yaml", "--slots", "0", "--lost-after", "8s"}
	run := p.start(command...)
	worker := p.start("worker", "--slots", "1", "--exit-when-idle")
	p.awaitMoreSteps(2)
	run.kill()
	back := time.Now().Add(absence)
	worker.awaitNotice("the coordinator is away")
	for time.Now().Before(back) {
		p.awaitMoreSteps(1)
	}
	p.awaitMoreSteps(5)

	command[3] = "1" // a free slot, which must not take the trial
	run = p.start(command...)
	eventually(t, "the worker to find the coordinator again", func() bool {
		_, after, _ := strings.Cut(worker.stderr.String(), "taking trials")
		return strings.Contains(after, "the coordinator is back")
	})
	p.write("enough", "")
	status := run.wait().status
	if steps := strings.Count(p.read("steps"), "\n"); status != 0 || p.trials("s")[0].Attempts != 1 || len(p.metrics("s")) != steps {
		t.Errorf("status %d; of %d steps, %d are stored: %+v", status, steps, len(p.metrics("s")), p.trials("s"))
	}
}

// The delays are logged, not asserted: they are the figures of docs/failures.md.
func TestATrialGoesOnAfterItsWorkerVanishes(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml")
	p.awaitMoreSteps(3)
	run.kill()
	p.awaitNothingLeft()
	since := time.Now()
	run = p.start("run", "s.yaml")
	p.awaitMoreSteps(1)
	t.Logf("training went on %v after a killed run was started again", time.Since(since).Round(100*time.Millisecond))
	run.interrupt()
	run.wait()

	run = p.start("run", "s.yaml", "--slots", "0")
	first := p.start("worker", "--slots", "1")
	p.awaitMoreSteps(2)
	p.start("worker", "--slots", "1")
	first.signal(syscall.SIGSTOP) // as silent as a machine that is gone, which a dead process on this one is not
	since = time.Now()
	p.awaitMoreSteps(2) // one may come from the first worker's program
	t.Logf("training went on %v after its worker vanished", time.Since(since).Round(100*time.Millisecond))
	p.awaitMoreSteps(5)
	first.signal(syscall.SIGCONT)
	eventually(t, "the first worker's program to be stopped", func() bool {
		return strings.Count(fmt.Sprint(p.processes()), "/bin/sh "+p.dir) == 1
	})
	p.write("enough", "")
	status, trial := run.wait().status, p.trials("s")[0]
	if starts := p.starts(); status != 0 || starts != 1 || trial.Attempts != 4 || len(p.metrics("s")) != int(trial.Step) {
		t.Errorf("status %d, %d starts from nothing, %d points: %+v", status, starts, len(p.metrics("s")), trial)
	}
}

func TestSleepDoesNotCountTowardsATimeout(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml", "--set", "timeout=7s")
	p.awaitMoreSteps(1)
	run.signal(syscall.SIGSTOP)
	// The sleep is long enough once a trial that began later, and stayed awake, has run into the same timeout.
	awake := newProject(t)
	awake.write("s.yaml", "command: [sleep, 1000]\nretries: 0\ntimeout: 7s\nparameters: {x: 1}")
	awake.start("run", "s.yaml").mustExit(1)
	mustContain(t, awake.trials("s")[0].Error, "7s")
	run.signal(syscall.SIGCONT)
	p.awaitMoreSteps(3)
	if p.write("enough", ""); run.wait().status != 0 {
		t.Errorf("trials: %+v", p.trials("s"))
	}
}

// renewal is just over the time between a coordinator's renewals of coordinator.json.
const renewal = 10*time.Second + 100*time.Millisecond

func TestACoordinatorThatWakesInAnothersHomeChangesNothing(t *testing.T) {
	p := newTickingProject(t)
	run := p.start("run", "s.yaml")
	p.awaitMoreSteps(2)
	run.signal(syscall.SIGSTOP)
	const successor = `{"id": "successor", "host": "elsewhere", "pid": 7}` // as a host that does not see the lock leaves it
	eventually(t, "its record to miss a renewal", func() bool {            // before that, no other host may take the home
		info, err := os.Stat(filepath.Join(p.home, "coordinator.json"))
		return err == nil && time.Since(info.ModTime()) > renewal
	})
	p.write(".ablate/coordinator.json", successor)
	log := p.read(".ablate/results.db-wal")
	run.signal(syscall.SIGCONT)
	mustContain(t, run.mustExit(1).stderr, "taken over by process 7 on host elsewhere")
	if log == "" || p.read(".ablate/results.db-wal") != log || p.read(".ablate/coordinator.json") != successor {
		t.Error("it wrote to the home")
	}
	p.awaitNothingLeft()
}

func TestTheLastTrialGetsTheIdleCores(t *testing.T) {
	p := newProject(t)
	p.env = append(p.env, "GOMAXPROCS=2")
	p.write("tail.yaml", "parameters: {image_size: 64, width: 16, epochs: 1, epoch_steps: [20, 1000000], validation_size: 1}")
	p.start("run", "tail.yaml", "--slots", "2")
	eventually(t, "two threads", func() bool {
		trials := p.trials("tail")
		return len(trials) == 2 && strings.Contains(p.run("logs", trials[1].ID), "with 2 thread(s)")
	})
	before := p.trials("tail")[1].Step
	eventually(t, "training to go on", func() bool { return p.trials("tail")[1].Step > before })
	if trial := p.trials("tail")[1]; trial.Attempts != 1 {
		t.Errorf("trial: %+v", trial)
	}
}

func TestSlurmJobRequeuesItself(t *testing.T) {
	needProgram(t, "bash")
	p := newTickingProject(t)
	recipe, err := filepath.Abs("../examples/slurm/ablate.sbatch")
	check(t, err)
	p.write("bin/scontrol", "#!/bin/sh\necho \"$*\" >>requests")
	check(t, os.Symlink(binary, filepath.Join(p.dir, "bin", "ablate")))
	p.prependPath(filepath.Join(p.dir, "bin"))
	p.env = append(p.env, "SLURM_JOB_ID=42", "SLURM_ARRAY_JOB_ID=42", "SLURM_ARRAY_TASK_ID=8")
	job := p.startProgram("bash", recipe, "run", "s.yaml")
	p.awaitMoreSteps(2)
	job.signal(syscall.SIGUSR1)
	if job.wait(); p.read("requests") != "requeue 42_8\n" || p.trials("s")[0].State != "queued" {
		t.Fatalf("asked SLURM for %q, with %+v", p.read("requests"), p.trials("s"))
	}
	p.write("enough", "")
	if status := p.startProgram("bash", recipe, "run", "s.yaml").wait().status; status != 0 || p.read("requests") != "requeue 42_8\n" {
		t.Errorf("the last job ended with %d, and asked SLURM for %q", status, p.read("requests"))
	}
}
