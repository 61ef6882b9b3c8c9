package e2e

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// killer's first trial kills the process that started its supervisor, unless the file "spare" is there.
const killer = `#!/bin/sh
[ $1 = x=1 ] && [ ! -e spare ] || exit 0
kill -9 $(cut -d' ' -f4 /proc/$PPID/stat); sleep 600`

func newKillerProject(t *testing.T) *project {
	t.Parallel()
	p := newProject(t)
	p.write("trial.sh", killer)
	p.write("s.yaml", sharingSweep+"retries: 0\nparameters: {x: [1, 2, 3]}")
	return p
}

func TestATrialThatKillsEachWorkerFailsAlone(t *testing.T) {
	p := newKillerProject(t)
	run := p.start("run", "s.yaml", "--slots", "0", "--lost-after", "6s")
	for workers := 0; run.running(); workers++ {
		if workers > 15 {
			t.Fatalf("after %d workers: %+v", workers, p.trials("s"))
		}
		worker := p.start("worker", "--slots", "1")
		eventually(t, "the worker or the sweep to end", func() bool { return !worker.running() || !run.running() })
	}
	mustContain(t, run.mustExit(1).stderr, "lost 10 times in a row without getting further", "its worker fell silent")
	if states := p.states("s"); states != "failed done done" {
		t.Errorf("the trials are %s", states)
	}
}

func TestARunMayBeKilledAgainAndAgain(t *testing.T) {
	p := newKillerProject(t)
	var last outcome
	for range 12 {
		last = p.start("run", "s.yaml", "--slots", "1").mustExit(-1)
	}
	mustContain(t, last.stderr, "`ablate cancel "+p.trials("s")[0].ID)
	if states := p.states("s"); states != "queued done done" {
		t.Errorf("the trials are %s", states)
	}
	p.write("spare", "")
	p.run("run", "s.yaml")
}

func TestATrialThatExhaustsItsRunsMemoryFailsAlone(t *testing.T) {
	p := newKillerProject(t)
	for range 5 {
		p.start("run", "s.yaml", "--slots", "1").mustExit(-1)
		// As if the kernel's count had risen since.
		p.write(".ablate/coordinator.json", regexp.MustCompile(`"oom_kills": \d+`).ReplaceAllString(p.read(".ablate/coordinator.json"), `"oom_kills": -1`))
	}
	mustContain(t, p.start("run", "s.yaml").mustExit(1).stderr, "lost 5 times in a row", "lack of memory")
	if states := p.states("s"); states != "failed done done" {
		t.Errorf("the trials are %s", states)
	}
}

func TestMemoryIsTakenFromATrialBeforeItsWorker(t *testing.T) {
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\necho 'ablate: {\"checkpoint\": true}'; read ok; cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj >scores")
	p.write("s.yaml", sharingSweep+"parameters: {x: 1}")
	p.run("run", "s.yaml")
	own, err := os.ReadFile("/proc/self/oom_score_adj")
	check(t, err)
	score, err := strconv.Atoi(strings.TrimSpace(string(own)))
	check(t, err)
	if want := strconv.Itoa(min(score+300, 1000)) + "\n" + string(own); p.read("scores") != want {
		t.Errorf("the trial and its supervisor have %q, not %q", p.read("scores"), want)
	}
}

func TestAKilledFollowerIsExcusedAsARunIs(t *testing.T) {
	p := newKillerProject(t)
	p.serve()
	p.start("run", "s.yaml", "--slots", "1").mustExit(-1)
	p.awaitStates("s", "queued queued queued")
	if p.count(`SELECT count(*) FROM attempts WHERE error LIKE 'its run fell silent (%'`) != 1 {
		t.Error("the loss counts against the trial")
	}
}
