package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// fetch gives one of a trial's files.
func (p *project) fetch(trial, name string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	mustContain(p.t, p.run("files", trial), name)
	p.run("files", trial, "-o", dir)
	content, err := os.ReadFile(filepath.Join(dir, name))
	check(p.t, err)
	return strings.TrimSpace(string(content))
}

func TestEachTrialWritesItsOwnFiles(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "same-file")
	p.write("model.txt", "by hand")
	mustContain(t, p.start("run", "sweep.yaml", "--slots", "2").mustExit(0).stderr, filepath.Join(p.home, "trials"))
	p.wantValues("sweep", "reloaded", "1 2")
	for i, trial := range p.trials("sweep") {
		if got := p.fetch(trial.ID, "model.txt"); got != fmt.Sprint(i+1) {
			t.Errorf("trial %d left %q", i, got)
		}
	}
	mustContain(t, p.read("model.txt"), "by hand")
	mustContain(t, p.run("status"), "files take 2 B")
	mustContain(t, p.start("files", p.trials("sweep")[0].ID, "-o", ".").mustExit(2).stderr, "model.txt is there already")
}

func TestInputsStayReadableAndOldOutputsDoNot(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for _, name := range []string{"data/x.csv", "study/data/raw/y.csv", "study/weights/resnet.pth", "study/pkg/fast.so", "study/.venv/pyvenv.cfg",
		"study/checkpoints/teacher.pt", "study/checkpoints/best.pt"} {
		p.write(name, "1\n")
	}
	stale := []string{"last.ckpt", "model.pt", "checkpoints/last.ckpt", "checkpoints/epoch_9.pt", "saved_models/net_1.pt", "notes/mine.dat"}
	for _, name := range stale {
		p.write("study/"+name, "by hand")
	}
	p.write("study/pkg/__init__.py", "")
	p.write("study/trial.sh", `#!/bin/sh
set -e
cat ../data/x.csv data/raw/y.csv weights/resnet.pth pkg/fast.so .venv/pyvenv.cfg checkpoints/teacher.pt checkpoints/best.pt >read.txt
resumed=$(ls last.ckpt model.pt checkpoints/l*.ckpt checkpoints/epoch* 2>/dev/null | wc -l)
for file in last.ckpt model.pt checkpoints/last.ckpt saved_models/net_${1#x=}.pt notes/mine.dat ../above.txt; do echo ${1#x=} >$file; done
echo $1 >>common/all.txt
ln -s "$(readlink ../data/x.csv)" link
echo "ablate: {\"read\": $(wc -l <read.txt), \"resumed\": $resumed, \"own\": $(cat notes/mine.dat)}"`)
	p.write("study/s.yaml", scriptSweep+"shared: [common]\nparameters: {x: [1, 2, 3]}")
	mustContain(t, p.start("run", "study/s.yaml", "--slots", "2").mustExit(0).stderr, "last.ckpt", "needs checkpoints/best.pt")
	p.wantValues("s", "read", "7 7 7")
	p.wantValues("s", "resumed", "0 0 0")
	p.wantValues("s", "own", "1 2 3")
	if third := p.trials("s")[2].ID; p.fetch(third, "checkpoints/last.ckpt")+p.fetch(third, "_parent/above.txt") != "33" {
		t.Error("the third trial's files are not its own")
	}
	p.run("rm", "s")
	for _, name := range stale {
		mustContain(t, p.read("study/"+name), "by hand")
	}
	mustContain(t, p.read("study/common/all.txt")+p.read("data/x.csv"), "x=1", "x=2", "x=3", "\n1\n")
}

func TestADownloadIsKeptOnceAndNeverReadInPart(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("trial.sh", `#!/bin/sh
fetched=0
if [ ! -d data/set ]; then mkdir -p data/set; echo a >data/set/a; sleep 0.2; echo b >data/set/b; fetched=1; fi
echo $1 >data/predictions.txt
echo "ablate: {\"lines\": $(cat data/set/* | wc -l), \"fetched\": $fetched}"`)
	p.write("s.yaml", scriptSweep+"parameters: {x: {min: 1, max: 100}}")
	p.run("run", "s.yaml", "--slots", "4")
	lines, fetched := p.count(`SELECT total(value) FROM points WHERE name = 'lines'`), p.count(`SELECT total(value) FROM points WHERE name = 'fetched'`)
	copies, _ := filepath.Glob(filepath.Join(p.home, "trials/*/data/set/*"))
	if lines != 200 || fetched > 4 || len(copies) > 0 || p.read("data/set/b") != "b\n" || p.fetch(p.trials("s")[99].ID, "data/predictions.txt") != "x=100" {
		t.Errorf("%d lines were read after %d downloads, and these are left: %v", lines, fetched, copies)
	}
}

func TestAWriteThroughALinkIsNotTakenForAResult(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("data/split.txt", "0")
	p.write("trial.sh", "#!/bin/sh\necho ${1#x=} >data/split.txt\nsleep 0.5\necho \"ablate: {\\\"own\\\": $(cat data/split.txt)}\"")
	p.write("s.yaml", scriptSweep+"parameters: {x: [1, 2, 3]}")
	p.run("run", "s.yaml", "--slots", "3")
	p.wantValues("s", "own", "1 2 3")
}

func TestATrialThatWroteThroughALinkResumesFromNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("data/split.txt", "0")
	p.write("trial.sh", `#!/bin/sh
[ -e last.txt ] || [ -e "$ABLATE_CHECKPOINT_DIR/step" ] && { echo 'ablate: {"step": 9, "own": 0}'; exit; }
echo ${1#x=} >data/split.txt; touch last.txt "$ABLATE_CHECKPOINT_DIR/step"
echo 'ablate: {"step": 1, "checkpoint": true}'; read ok
echo "ablate: {\"step\": 2, \"own\": $(cat data/split.txt)}"`)
	p.write("s.yaml", scriptSweep+"parameters: {x: [1, 2, 3]}")
	p.run("run", "s.yaml", "--slots", "3")
	p.wantValues("s", "own", "1 2 3")
}

// resumingScript saves best.txt in its folder at step 1, waits for a file at step 2, and needs best.txt at its end.
func resumingScript(gate string) string {
	return `#!/bin/sh
if [ ! -e "$ABLATE_CHECKPOINT_DIR/step" ]; then
	echo 5 >best.txt; echo 1 >"$ABLATE_CHECKPOINT_DIR/step"
	echo 'ablate: {"step": 1, "loss": 9, "checkpoint": true}'; read ok
	echo 'ablate: {"step": 2, "loss": 8}'
fi
until [ -e ` + gate + ` ]; do sleep 0.1; done
echo "ablate: {\"step\": 3, \"loss\": $(cat best.txt)}"`
}

func TestATrialsFilesOutliveAKill(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.write("study/trial.sh", resumingScript(filepath.Join(p.dir, "go")))
	p.write("study/s.yaml", scriptSweep+"parameters: {x: 1}")
	run := p.start("run", "study/s.yaml")
	eventually(t, "step 2", func() bool { steps, _, _ := p.progress("s"); return steps == 2 })
	run.kill()
	trial := p.trials("s")[0].ID
	mustContain(t, p.fetch(trial, "best.txt")+p.fetch(trial, "_checkpoint/step"), "51")
	p.write("go", "")
	p.run("run", "s")
	p.wantValues("s", "loss", "5")
}

func TestAWorkerWithoutTheHomeGetsTheCodeAndSendsTheFiles(t *testing.T) {
	t.Parallel()
	if exec.Command("unshare", "-m", "true").Run() != nil {
		t.Skip("the home cannot be hidden without a mount namespace")
	}
	p := newProject(t)
	p.write("study/trial.sh", resumingScript(filepath.Join(p.dir, "go")))
	p.write("study/s.yaml", scriptSweep+"parameters: {x: 1}")
	p.write("copy/study/trial.sh", "#!/bin/sh\nexit 1")
	p.env = append(p.env, "ABLATE_CHECKPOINTS="+t.TempDir())
	run := p.start("run", "study/s.yaml", "--slots", "0")
	p.awaitCoordinator()
	// The worker finds the coordinator through a copy of its file, with a lock of its own.
	worker := func() *process {
		other := t.TempDir()
		check(t, os.WriteFile(filepath.Join(other, "coordinator.json"), []byte(p.read(".ablate/coordinator.json")), 0o600))
		check(t, os.Link(filepath.Join(p.home, "lock"), filepath.Join(other, "lock")))
		return p.startProgram("unshare", "-m", "sh", "-c", `mount -t tmpfs none .ablate && exec "$@"`, "sh", binary, "worker", "--home", other, "--data-root", "copy")
	}
	first := worker()
	eventually(t, "step 2", func() bool { steps, _, _ := p.progress("s"); return steps == 2 })
	first.signal(syscall.SIGTERM)
	first.mustExit(0)
	p.write("go", "")
	worker()
	run.mustExit(0)
	p.wantValues("s", "loss", "5")
	if p.fetch(p.trials("s")[0].ID, "best.txt") != "5" || p.count(`SELECT count(*) FROM trials WHERE archive != ''`) != 1 {
		t.Error("its files did not come through the store")
	}
}

func TestTryRunsOneTrialOnTheTerminal(t *testing.T) {
	t.Parallel()
	p := pythonCase(t, "same-file")
	p.write("train.py", `import sys
print('ablate: {"step": 1, "loss": 1, "checkpoint": true}')
input()
open("model.txt", "w").close()
answer = 6 * int(sys.argv[1][4:])
if sys.stdin.isatty():
    breakpoint()
sys.exit(answer % 4)`)
	mustContain(t, p.start("try", "sweep.yaml").mustExit(1).stderr, "$ python train.py --a=1", "model.txt", "status 2")

	cmd := p.command(binary, "try", "sweep.yaml", "--set", "a=14")
	terminal, err := pty.Start(cmd)
	check(t, err)
	defer func() { _ = terminal.Close() }()
	var screen lockedBuffer
	go func() { _, _ = io.Copy(&screen, terminal) }()
	for _, exchange := range [][2]string{{"(Pdb)", "p answer\r"}, {"84", "c\r"}} {
		eventually(t, exchange[0], func() bool { return strings.Contains(screen.String(), exchange[0]) })
		_, err := terminal.WriteString(exchange[1])
		check(t, err)
	}
	check(t, cmd.Wait())
	if _, err := os.Stat(p.home); err == nil || p.read("model.txt") != "" {
		t.Error("try stored something")
	}
}

func TestACacheAmongTheDataIsEachTrialsOwn(t *testing.T) {
	t.Parallel()
	for file, comment := range map[string]string{"tokens.txt": "download", "set.txt": "no network"} {
		p := newProject(t)
		p.write("trial.sh", fmt.Sprintf(`#!/bin/sh
# %s
[ -e data/%s ] || { mkdir -p data; echo ${1#x=} >data/%[2]s; }
echo "ablate: {\"built\": $(cat data/%[2]s)}"`, comment, file))
		p.write("s.yaml", scriptSweep+"parameters: {x: [1, 2], y: [1, 2]}")
		p.run("run", "s.yaml", "--slots", "1")
		p.wantValues("s", "built", "1 1 2 2")
		inodes, err := p.command("sh", "-c", "ls -i .ablate/trials/*/data/* | awk '{print $1}' | sort -u").Output()
		if err != nil || len(strings.Fields(string(inodes))) != 2 {
			t.Errorf("%s is kept as the files %s: %v", file, inodes, err)
		}
	}
}
