package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// blind makes a host unable to see some folders.
func (h host) blind(folders ...string) host {
	h.launcher = append(slices.Clone(h.launcher), "unshare", "--mount", "sh", "-ec",
		fmt.Sprintf(`for folder in %s; do mount -t tmpfs none "$folder"; done; exec "$@"`, strings.Join(folders, " ")), "-")
	return h
}

// TestJoinUnderChaos trains on hosts that have only the binary and a code. .ci/long makes every kind of fault.
func TestJoinUnderChaos(t *testing.T) {
	t.Parallel() // it mostly waits
	c := newChaos(t, newNetwork(t))
	c.writePictures("photos", 0)
	c.write("tiny.yaml", c.read("tiny.yaml")+"data: {images: photos}\n")
	c.open = []string{"--open", "0.0.0.0:7233"}
	c.reviveCoordinator()
	c.awaitCoordinator()
	code := c.invite()
	for i, h := range c.hosts {
		h.env = append(h.env, "ABLATE_JOIN="+code)
		c.hosts[i] = h.blind(c.dir, c.home)
	}
	kinds := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		quick := slices.Contains([]string{"drain a worker", "kill the coordinator", "kill the workers as one writes a checkpoint"}, f.name)
		return strings.Contains(f.name, "the server") || os.Getenv("ABLATE_CHAOS_FAULTS") == "" && !quick
	})
	c.endure(kinds)
}

// TestFilesFollowATrial has a script that resumes from its working folder move between the home's host and others.
func TestFilesFollowATrial(t *testing.T) {
	t.Parallel()
	s := newNetwork(t)
	p := s.user(t)
	p.write("trial.sh", `#!/bin/sh
echo "$WHERE" >>visits
echo "ablate: {\"visits\": $(wc -l <visits)}"
[ "$WHERE" = last ] || exec sleep 3600`)
	p.write("s.yaml", scriptSweep+"parameters: {x: 1}")
	p.start("serve", "--listen", "127.0.0.1:0", "--open", ":7233", "--lost-after", "6s")
	p.awaitCoordinator()
	code := p.invite()
	if ports := strings.Fields(p.startProgram("sh", "-c", `awk '$4 == "0A" && $2 !~ /^0100007F/ {print $2}' /proc/net/tcp*`).wait().stdout); len(ports) != 1 {
		t.Errorf("open beyond loopback: %v", ports)
	}
	p.run("run", "s.yaml", "--detach")
	first, second := s.newHost(p).blind(p.dir), s.newHost(p).blind(p.dir)
	var want string
	for i, visit := range []struct {
		host  *project
		where string
		end   syscall.Signal
	}{
		{p, "home", syscall.SIGTERM}, {first.project, "first", syscall.SIGTERM}, {p, "home", syscall.SIGKILL},
		{second.project, "second", syscall.SIGKILL}, {second.project, "second", syscall.SIGTERM}, {first.project, "last", 0},
	} {
		user := *visit.host
		if user.env = append(slices.Clone(user.env), "WHERE="+visit.where); visit.host != p {
			user.env = append(user.env, "ABLATE_JOIN="+code)
		}
		worker := user.start("worker", "--slots", "1", "--exit-when-idle")
		eventually(t, fmt.Sprint("visit ", i+1), func() bool { return p.trials("s")[0].Metrics["visits"] == float64(i+1) })
		worker.signal(visit.end)
		worker.wait()
		want += visit.where + "\n"
	}
	mustContain(t, p.try("run", "s").stderr, "are kept in the checkpoint store;")
	p.run("files", p.trials("s")[0].ID, "-o", "got")
	if got := p.read("got/visits"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	// A host without the data that the program names takes no trial.
	p.write("data/x.csv", "1")
	p.write("reads.yaml", "command: [cat, data/x.csv]\nparameters: {x: 1}")
	p.run("run", "reads.yaml", "--detach")
	first.start("worker", "--join", code)
	eventually(t, "the worker to say why", func() bool { return strings.Contains(p.run("status"), "with its data in data") })
}
