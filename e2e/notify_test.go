package e2e

import (
	"strings"
	"testing"
)

const notifyCommand = `{ echo "== $ABLATE_EVENT $ABLATE_SWEEP"; cat; } >>told`

func TestRunNotifiesOfItsEnd(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\n"+`echo 'ablate: {"loss": 0.125}'`)
	p.write("s.yaml", scriptSweep+"metric: {name: loss}\nparameters: {x: [1, 2]}")
	mustContain(t, p.try("run", "s.yaml", "--notify", notifyCommand).stdout, "0.125")
	mustContain(t, p.read("told"), "== done s\ns is done: 2 done\n", "0.125")

	if o := p.try("run", "s.yaml", "--notify", "echo no mailer >&2; exit 3"); o.status != 0 || !strings.Contains(o.stderr, "exit status 3\nno mailer") {
		t.Errorf("with a command that fails: status %d: %s", o.status, o.stderr)
	}
	if o := p.try("run", "s.yaml", "--notify", notifyCommand, "--detach"); o.status != 2 {
		t.Errorf("with --detach: status %d", o.status)
	}
	p.try("run", "s.yaml", "--notify", notifyCommand, "--set", "name=large", "--set", "x=3", "--set", "resources.cpus=4000")
	mustContain(t, p.read("told"), "== error large\n", "a trial needs 4000 core(s), and this worker offers")
}

func TestServeNotifiesOfNoWorkerAndOfAnAbort(t *testing.T) {
	t.Parallel() // it mostly waits
	p := newProject(t)
	p.write("trial.sh", "#!/bin/sh\necho no such layer; exit 1")
	p.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}")
	p.start("serve", "--listen", "127.0.0.1:0", "--lost-after", "6s", "--notify", notifyCommand)
	p.awaitCoordinator()
	p.run("run", "s.yaml", "--detach")
	eventually(t, "word of no worker", func() bool { return strings.Contains(p.read("told"), "== no-worker s\ns has had no worker for 2") })
	p.start("worker", "--slots", "1")
	eventually(t, "word of the abort", func() bool { return strings.Contains(p.read("told"), "== aborted s\ns is aborted: ") })
	if told := p.read("told"); strings.Count(told, "== ") != 2 {
		t.Errorf("told:\n%s", told)
	}
}
