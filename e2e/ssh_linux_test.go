package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// sshHost is a real sshd, known to the project's ssh as "box". It is started for each connection, so it has no port. In its namespaces
// there is no network, the project's folder is empty, and the user's home is a new one. It allows no forwarding.
type sshHost struct {
	*project
	far string // a folder that both sides see
}

// lasting checkpoints each step, notes it in $FAR/steps, and ends once $FAR/enough is there.
const lasting = `#!/bin/sh
env >>"$FAR/environments"
n=$(cat "$ABLATE_CHECKPOINT_DIR/n" 2>/dev/null)
until [ -e "$FAR/enough" ]; do
	n=$((n + 1)); echo $n >"$ABLATE_CHECKPOINT_DIR/n"; echo $n >>"$FAR/steps"
	echo "ablate: {\"step\": $n, \"n\": $n, \"checkpoint\": true}"; read ok
	sleep 0.2
done
echo kept >result.txt`

func newSSHHost(t *testing.T) sshHost {
	t.Parallel() // these tests mostly wait
	sshd, client := needProgram(t, "sshd"), needProgram(t, "ssh")
	if os.Geteuid() != 0 || exec.Command("unshare", "--net", "--mount", "true").Run() != nil {
		t.Skip("making namespaces takes root")
	}
	h := sshHost{newProject(t), t.TempDir()}
	far := h.at(h.far)
	far.shell(`mkdir home tmp; ssh-keygen -qt ed25519 -N "" -f host; ssh-keygen -qt ed25519 -N "" -f user; echo "box $(cat host.pub)" >known`)
	far.write("home/.profile", "echo Welcome; export FAR="+h.far)
	far.write("passwd", fmt.Sprintf("root:x:0:0::%s/home:/bin/sh\nsshd:x:65534:65534::/:/bin/false\n", h.far))
	far.write("sshd_config", strings.ReplaceAll("HostKey @/host\nAuthorizedKeysFile @/user.pub\nStrictModes no\nPasswordAuthentication no\n"+
		"DisableForwarding yes\nSetEnv TMPDIR=@/tmp CUDA_VISIBLE_DEVICES=\n", "@", h.far))
	far.write("sshd", fmt.Sprintf(`#!/bin/sh -e
exec setsid unshare --net --mount sh -ec 'ip link set lo up; mount -t tmpfs none %[2]s; mount -t tmpfs none /run; mkdir /run/sshd
	mount --bind %[1]s/passwd /etc/passwd; exec %[3]s -i -f %[1]s/sshd_config -E %[1]s/sshd.log'`, h.far, h.dir, sshd))
	far.write("ssh_config", strings.ReplaceAll("Host *\nProxyCommand @/sshd\nIdentityFile @/user\nIdentitiesOnly yes\nIdentityAgent none\n"+
		"UserKnownHostsFile @/known\nBatchMode yes\n", "@", h.far))
	h.prependPath(filepath.Dir(far.write("bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s/ssh_config \"$@\"", client, h.far))))
	h.write("trial.sh", lasting)
	h.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: 1}")
	t.Cleanup(func() {
		for pid := range processesWith("FAR=" + h.far) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return h
}

// processesWith gives the command lines of those that have a variable.
func processesWith(variable string) map[int]string {
	found := map[int]string{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		if env, _ := os.ReadFile(folder + "/environ"); bytes.Contains(env, []byte(variable+"\x00")) {
			line, _ := os.ReadFile(folder + "/cmdline")
			pid, _ := strconv.Atoi(filepath.Base(folder))
			found[pid] = string(line)
		}
	}
	return found
}

// at is the project as seen from another folder.
func (p *project) at(dir string) *project {
	other := *p
	other.dir = dir
	return &other
}

// mustHideCodes looks at the trials' environments, and at the command lines of the processes that have FAR.
func (p *project) mustHideCodes(far string, more ...string) {
	p.t.Helper()
	if text := fmt.Sprint(p.at(far).read("environments"), processesWith("FAR="+far), more); strings.Contains(text, "ablate_worker_") {
		p.t.Errorf("a code is in:\n%s", text)
	}
}

func TestSSHWorkerReconnectsAndLeaves(t *testing.T) {
	h := newSSHHost(t)
	far := h.at(h.far)
	command := []string{"run", "s.yaml", "--slots", "0", "--ssh", "box,stranger", "--worker-flags", "--slots 1"}
	run := h.start(command...)
	far.awaitMoreSteps(2)
	h.mustHideCodes(h.far, run.stderr.String())
	run.awaitNotice("Host key verification failed")
	mustContain(t, run.stderr.String(), "Copying ablate to box", "starting a worker on stranger", "offers 1 slot(s)")

	for pid, line := range processesWith("ABLATE_HOME=" + h.home) {
		if strings.Contains(line, "\x00box\x00") {
			check(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	run.awaitNotice("connecting again")
	reported := func() int64 { return h.trials("s")[0].Step }
	before := reported()
	eventually(t, "reports again", func() bool { return reported() > before+3 })
	run.interrupt()
	if o := run.wait(); o.status != 130 {
		t.Errorf("status %d", o.status)
	}
	h.mustHaveAttempts("cpu handed back")
	h.awaitNothingLeft()

	far.write("enough", "")
	if o := h.try(command...); o.status != 0 || strings.Contains(o.stderr, "Copying") {
		t.Errorf("the second run: status %d: %s", o.status, o.stderr)
	}
	h.mustHaveAttempts("cpu handed back", "cpu resumed done")
	mustContain(t, h.run("files", h.trials("s")[0].ID), "result.txt")
	h.awaitNothingLeft()
	if codes, _ := filepath.Glob(filepath.Join(h.home, "join", "*.json")); codes != nil {
		t.Errorf("codes are left: %v", codes)
	}
}

func (h sshHost) awaitNothingLeft() {
	eventually(h.t, "the host's processes to end", func() bool { return len(processesWith("FAR="+h.far)) == 0 })
}

func TestSSHWorkerOfAKilledRunLeaves(t *testing.T) {
	h := newSSHHost(t)
	if o := h.try("run", "s.yaml", "--slots", "0", "--ssh", "box", "--worker-flags", "--slot 1"); o.status != 1 || !strings.Contains(o.stderr, "the worker on box failed: unknown flag: --slot") {
		t.Errorf("with a wrong flag: status %d: %s", o.status, o.stderr)
	}
	run := h.start("run", "s.yaml", "--slots", "0", "--ssh", "box", "--lost-after", "6s")
	h.at(h.far).awaitMoreSteps(2)
	run.kill()
	h.awaitNothingLeft()
}
