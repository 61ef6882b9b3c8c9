package e2e

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// elsewhere is another machine's user: without the home, and with a cache of their own.
func (p *project) elsewhere() *project {
	other := *p
	other.dir = p.t.TempDir()
	other.env = append(slices.Clone(p.env), "ABLATE_HOME=", "HOME="+other.dir, "XDG_CACHE_HOME=")
	return &other
}

func (p *project) invite(args ...string) string {
	p.t.Helper()
	return strings.TrimSpace(p.run(append([]string{"invite"}, args...)...))
}

func (p *project) refuses(want string, args ...string) {
	p.t.Helper()
	if o := p.try(args...); o.status != 2 || !strings.Contains(o.stderr, want) {
		p.t.Errorf("ablate %s: status %d, and %q is not in:\n%s", args[0], o.status, want, o.stderr)
	}
}

func TestJoinFromALaptop(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	serve := p.start("serve", "--open", "127.0.0.1:0", "--listen", "127.0.0.1:0")
	p.awaitCoordinator()
	workerCode, code := p.invite(), p.invite("--submit")
	laptop := p.elsewhere()
	laptop.env = append(laptop.env, "ABLATE_JOIN="+code)
	const sweep = "command: [sh, t.sh]\nsetup: mkdir tools && cp score.txt tools/ && echo once >>\"$HOME/setups\"\n" +
		"inputs: [score.txt]\nmetric: {name: loss, goal: minimize}\nparameters: {x: {values: [1, 2]}}\n"
	laptop.write("study/s.yaml", sweep)
	laptop.write("study/score.txt", "7")
	laptop.write("study/t.sh", `env; mkdir out; echo kept >out/a.txt; echo "ablate: {\"loss\": $(cat tools/score.txt)}"`)
	mustContain(t, laptop.run("plan", "study/s.yaml"), "2 to run")
	mustContain(t, laptop.try("run", "study/s.yaml", "--detach").stderr, "Sent 2 files of code", "Data is not sent")

	// The laptop is closed, and the codes outlive the coordinator.
	check(t, os.Rename(filepath.Join(laptop.dir, "study"), filepath.Join(laptop.dir, "closed")))
	serve.kill()
	p.start("serve", "--open", "127.0.0.1:0", "--listen", "127.0.0.1:0")
	eventually(t, "the coordinator", func() bool { return laptop.try("status", "--check").status == 0 })
	box := p.elsewhere()
	worker := box.start("worker", "--join", workerCode, "--slots", "1")
	laptop.run("run", "s")
	trial := laptop.trials("s")[0]
	if trial.Metrics["loss"] != 7.0 {
		t.Errorf("got %+v", trial)
	}
	laptop.run("retry", trial.ID, "--fresh")
	laptop.run("run", "s")
	if setups := box.read("setups"); setups != "once\n" {
		t.Errorf("setup ran %q", setups)
	}
	arguments, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", worker.cmd.Process.Pid))
	if shown := laptop.run("logs", trial.ID) + worker.stderr.String() + string(arguments); strings.Contains(shown, workerCode[20:]) {
		t.Errorf("the code shows in:\n%s", shown)
	}
	mustContain(t, laptop.run("status")+laptop.run("table", "s")+laptop.run("files", trial.ID, "-o", "got"), "done", "loss", "got/out/a.txt")
	laptop.run("plot", "s", "-o", "s.svg")
	laptop.run("report", "s")
	mustContain(t, laptop.read("got/out/a.txt")+laptop.read("s.svg")+laptop.read("s.html"), "kept", "<svg", "<html")

	dashboard := laptop.start("dashboard", "--listen", "127.0.0.1:0")
	dashboard.awaitNotice("Showing")
	eventually(t, "its address", func() bool { return strings.HasSuffix(dashboard.stdout.String(), "\n") })
	for path, want := range map[string]string{"export?sweep=s&tab=table&format=csv": "loss", "file?name=out/a.txt&trial=" + trial.ID: "kept"} {
		response, err := http.Get(strings.TrimSpace(dashboard.stdout.String()) + "api/" + path)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		mustContain(t, response.Status+string(body), "200 OK", want)
	}

	// Edited code is sent again, and a setup that fails takes no trial.
	check(t, os.Rename(filepath.Join(laptop.dir, "closed"), filepath.Join(laptop.dir, "study")))
	laptop.write("study/score.txt", "8")
	laptop.run("run", "study/s.yaml", "--rerun")
	if trial := laptop.trials("s")[0]; trial.Metrics["loss"] != 8.0 {
		t.Errorf("got %+v", trial)
	}
	laptop.run("run", "study/s.yaml", "--set", "name=broken", "--set", "setup=echo no compiler; false", "--detach")
	eventually(t, "the worker to say why", func() bool { return strings.Contains(laptop.run("status"), "no compiler") })
	if trial := laptop.trials("broken")[0]; trial.Attempts > 0 {
		t.Errorf("got %+v", trial)
	}
	laptop.run("cancel", "broken")
	laptop.write("quick/q.sh", `echo 'ablate: {"loss": 3}'`)
	quick := *laptop
	quick.dir = filepath.Join(laptop.dir, "quick")
	mustContain(t, quick.run("run", "--set", "name=quick", "--set", "x=[1]", "--", "sh", "q.sh"), "loss")
	laptop.write("gone/s.yaml", "name: gone\ncommand: [sh, t.sh]\nshared: [lib]\nparameters: {x: 1}")
	laptop.write("gone/t.sh", ". lib/code.sh")
	laptop.write("gone/lib/code.sh", "true")
	worker.signal(syscall.SIGSTOP) // until the project is out of its sight
	laptop.run("run", "gone/s.yaml", "--detach")
	check(t, os.RemoveAll(filepath.Join(laptop.dir, "gone")))
	worker.signal(syscall.SIGCONT)
	laptop.run("run", "gone")
	laptop.refuses("--open works only", "run", "study/s.yaml", "--open", "127.0.0.1:0")
	laptop.refuses("sends no data", "run", "quickstart", "--set", "data.images=photos")

	box.refuses("worker's code", "status", "--join", workerCode)
	box.refuses("cut short", "worker", "--join", workerCode[:len(workerCode)-3])
	box.refuses("needs the home itself", "export", trial.ID, "-o", "m.safetensors", "--join", code)
	stranger := newProject(t)
	stranger.refuses("--open", "invite")
	var invitations []struct{ ID, Addresses string }
	p.json(&invitations, "invite", "--list")
	box.refuses("not the coordinator that made", "worker", "--join", stranger.invite("--address", invitations[0].Addresses))
	p.run("invite", "--revoke", invitations[0].ID)
	if o := worker.wait(); o.status == 0 || !strings.Contains(o.stderr, "revoked") {
		t.Errorf("a worker whose code was revoked left with %+v", o)
	}
	box.refuses("revoked", "worker", "--join", workerCode)
	if left, _ := filepath.Glob(filepath.Join(p.home, "work", "spare*")); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestARevokedWorkersTrialGoesToAnother(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = append(p.env, "FAR="+p.dir)
	p.write("trial.sh", lasting)
	p.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: 1}")
	run := p.start("run", "s.yaml", "--open", "127.0.0.1:0", "--slots", "0", "--lost-after", "6s")
	p.awaitCoordinator()
	code := p.invite()
	worker := p.elsewhere().start("worker", "--join", code, "--slots", "1")
	p.awaitMoreSteps(3)
	p.run("invite", "--revoke", code)
	mustContain(t, worker.mustExit(1).stderr, "revoked")
	p.elsewhere().start("worker", "--join", p.invite(), "--slots", "1")
	p.awaitMoreSteps(2)
	p.write("enough", "")
	run.mustExit(0)
	p.mustHaveAttempts("cpu ", "cpu resumed done")
}

func TestAJoinedWorkerFetchesStartingWeights(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	const tiny = "image_size: 64, width: 16, epochs: 1, epoch_steps: 1, validation_size: 1"
	p.write("first.yaml", "parameters: {"+tiny+"}")
	p.write("s.yaml", "parameters: {init: start.safetensors, lr: [1e-3, 2e-3], "+tiny+"}")
	p.run("run", "first.yaml")
	p.run("export", p.trials("first")[0].ID, "-o", "start.safetensors")
	run := p.start("run", "s.yaml", "--open", "127.0.0.1:0", "--slots", "0")
	eventually(t, "this run to be the coordinator", func() bool { return p.try("invite").status == 0 })
	box := p.elsewhere()
	box.start("worker", "--join", p.invite(), "--slots", "1", "--data-root", box.tmp) // where it has no copy
	run.mustExit(0)
	if weights := p.read("start.safetensors"); box.read(fmt.Sprintf(".cache/ablate/content/files/%x", sha256.Sum256([]byte(weights)))) != weights {
		t.Error("the weights are not in the worker's cache")
	}
}
