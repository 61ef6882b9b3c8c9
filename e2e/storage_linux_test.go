package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// onSmallDisk puts the project's home on a file system that only its commands see. It returns that as the test sees it.
func (p *project) onSmallDisk(size string) (q *project, disk string) {
	point := p.t.TempDir()
	if exec.Command("unshare", "--mount", "mount", "-t", "tmpfs", "tmpfs", point).Run() != nil {
		p.t.Skip("mounting a tmpfs takes root")
	}
	holder := p.startProgram("unshare", "--mount", "sh", "-c", `mount -t tmpfs -o size=$1 tmpfs "$0" && echo ready && exec sleep 36000`, point, size)
	eventually(p.t, "the disk", func() bool { return holder.stdout.String() != "" })
	q = p.withHome(filepath.Join(point, "home"))
	q.launcher = []string{needProgram(p.t, "nsenter"), "--mount", "--target", strconv.Itoa(holder.cmd.Process.Pid), "sh", "-c", `cd "$0" && exec "$@"`, p.dir}
	return q, fmt.Sprintf("/proc/%d/root%s", holder.cmd.Process.Pid, point)
}

func TestRmWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"closed", "killed", "served"} {
		t.Run(state, func(t *testing.T) {
			p, disk := newProject(t).onSmallDisk("48m")
			// Long names make the points take several times the room that the home has set aside.
			p.write("trial.sh", `#!/bin/sh
awk -v n=${1#n=} 'BEGIN { for (i = 1; i <= n; i++) printf "ablate: {\"step\": %d, \"loss\": 1, \"a%0190d\": 1, \"b%0190d\": 1}\n", i, 0, 0 }'`)
			p.write("s.yaml", scriptSweep+"parameters: {n: 45000}")
			var server *process
			if state != "closed" {
				server = p.start("serve", "--slots", "1", "--listen", "127.0.0.1:0")
				server.awaitNotice("Dashboard")
			}
			p.run("run", "s.yaml", "--set", "name=kept", "--set", "n=3")
			p.run("run", "s.yaml")
			if state == "killed" {
				server.kill()
			}
			size := func(name string) int64 {
				info, err := os.Stat(filepath.Join(disk, "home", name))
				check(t, err)
				return info.Size()
			}
			fill := func() { _ = p.command("sh", "-c", `cat /dev/zero >>"$0/../ballast"`, p.home).Run() }
			before, reserve := size("results.db"), size("results.db-reserve")
			fill()
			mustContain(t, p.run("status"), "kept")
			fill()
			p.run("rm", "s")
			if after := size("results.db"); before < 2*reserve || after > 1<<20 || size("results.db-reserve") < reserve/2 || len(p.metrics("kept")) != 9 {
				t.Errorf("it went from %d to %d bytes; the reserve from %d to %d", before, after, reserve, size("results.db-reserve"))
			}
		})
	}
}

func TestAnOldHomeIsReadInAnArchive(t *testing.T) {
	t.Parallel()
	p, disk := newProject(t).onSmallDisk("16m")
	check(t, os.CopyFS(filepath.Join(disk, "home"), os.DirFS(filepath.Join(fixture, "home"))))
	check(t, p.command("mount", "-o", "remount,ro", filepath.Dir(p.home)).Run())
	mustContain(t, p.run("table", "finished"), "0.25")
	mustContain(t, p.run("status"), "killed")
	p.run("export", p.trials("trained")[0].ID, "-o", "weights.safetensors")
}

func TestRmWorksInAnOldHomeOnAFullDisk(t *testing.T) {
	t.Parallel()
	p, disk := newProject(t).onSmallDisk("16m")
	check(t, os.CopyFS(filepath.Join(disk, "home"), os.DirFS(filepath.Join(fixture, "home"))))
	_ = p.command("sh", "-c", `cat /dev/zero >>"$0/../ballast"`, p.home).Run()
	files := func() int {
		found, _ := filepath.Glob(filepath.Join(disk, "home", "checkpoints", "*", "*"))
		return len(found)
	}
	if p.try("rm", "trained", "a-slip"); files() != 8 {
		t.Errorf("a refused command left %d checkpoints of 8", files())
	}
	p.run("rm", "trained")
	if status := p.run("status"); strings.Contains(status, "trained") || !strings.Contains(status, "killed") || files() != 6 { // one was litter already
		t.Errorf("%d checkpoints are left, and\n%s", files(), status)
	}
}
