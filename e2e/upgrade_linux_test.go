package e2e

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// ABLATE_TEST_RELEASED is the binary of 0.2.0. `.ci/long upgrade` builds it.
func TestASweepInMidRunFinishesAfterAnUpgrade(t *testing.T) {
	released := os.Getenv("ABLATE_TEST_RELEASED")
	if released == "" {
		t.Skip("ABLATE_TEST_RELEASED is not set")
	}
	p := newSite(t).user(t)
	p.write("trial.sh", strings.NewReplacer("enough", p.dir+"/enough", ">>steps", ">>"+p.dir+"/steps").Replace(ticking))
	p.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: [1, 2, 3, 4]}")
	coordinator := p.startProgram(released, "serve", "--listen", "127.0.0.1:0", "--slots", "1")
	p.awaitCoordinator()
	worker := p.startProgram(released, "worker", "--slots", "1")
	p.startProgram(released, "run", "s.yaml", "--detach").mustExit(0)
	times := func(step string) int {
		return len(regexp.MustCompile(`(?m)^`+step+`$`).FindAllString(p.read("steps"), -1))
	}
	eventually(t, "two trials to be under way", func() bool { return times("3") >= 2 })
	running := func() string {
		return p.startProgram("temporal", "workflow", "list", "--query", "ExecutionStatus = 'Running'").mustExit(0).stdout
	}
	mustContain(t, running(), "Lane")
	coordinator.kill()

	p.start("serve", "--listen", "127.0.0.1:0", "--lost-after", "10s")
	worker.awaitNotice("run the same ablate everywhere")
	worker.signal(syscall.SIGTERM)
	worker.wait()
	p.start("worker", "--slots", "4")
	eventually(t, "every trial to run on it", func() bool {
		return p.count(`SELECT count(*) FROM attempts WHERE outcome IS NULL AND worker IN (SELECT name FROM workers) AND last_step > first_step`) == 4
	})
	p.write("enough", "")
	p.awaitStates("s", "done done done done")
	if starts := times("1"); starts != 4 {
		t.Errorf("%d starts from nothing", starts)
	}
	eventually(t, "every workflow to end", func() bool { return !strings.Contains(running(), "Running") })
}
