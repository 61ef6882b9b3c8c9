package e2e

import (
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ablate/internal/home"
	"ablate/results/store"
)

func (p *project) serve(args ...string) *process {
	serve := p.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	serve.awaitNotice("Coordinating")
	return serve
}

func (p *project) owner() (owner home.Owner) {
	check(p.t, json.Unmarshal([]byte(p.read(".ablate/coordinator.json")), &owner))
	return owner
}

func (p *project) count(query string) (n int) {
	p.t.Helper()
	db, err := store.OpenReadOnly(filepath.Join(p.home, "results.db"))
	check(p.t, err)
	check(p.t, db.DB().QueryRow(query).Scan(&n))
	check(p.t, db.Close())
	return n
}

func TestServeOutlivesItsFollowersAndTheyOutliveIt(t *testing.T) {
	p := newTickingProject(t)
	p.run("run", "s.yaml", "--detach", "--set", "x=[1,2]")
	serve := p.serve("--slots", "2")
	mustContain(t, p.start("serve").mustExit(2).stderr, "already running")
	p.awaitStates("s", "running running")

	follower := p.start("run", "s")
	follower.awaitNotice("Following")
	follower.interrupt()
	mustContain(t, follower.mustExit(130).stderr, "Detached")
	p.awaitMoreSteps(3)

	follower = p.start("run", "s")
	follower.awaitNotice("Following")
	serve.signal(syscall.SIGTERM)
	follower.awaitNotice("coordinator is away")
	serve.wait()
	p.write("enough", "")
	p.serve() // with no slots, so the follower offers its own
	mustContain(t, follower.mustExit(0).stdout, p.trials("s")[1].ID[:8])
	if attempts := p.count(`SELECT count(*) FROM attempts`); attempts != 4 {
		t.Errorf("%d attempts", attempts)
	}
}

func TestASecondRunSharesTheSlotsAndTakesOver(t *testing.T) {
	p := newTickingProject(t)
	first := p.start("run", "s.yaml", "--set", "x=[1,2,3]", "--slots", "0")
	worker := p.start("worker", "--slots", "2")
	p.awaitStates("s", "running running queued")
	second := p.start("run", "s.yaml", "--set", "name=t", "--set", "x=[1,2]")
	worker.awaitNotice("taking trials of t")
	p.run("cancel", p.trials("s")[0].ID)
	p.awaitStates("t", "running queued")

	first.kill()
	p.write("enough", "")
	second.mustExit(0)
	if states := p.states("s"); !strings.HasPrefix(states, "cancelled ") || !strings.HasSuffix(states, " queued") {
		t.Errorf("the killed run's trials are %s", states)
	}
}

func TestRunsThatStartTogetherInANewHomeAllFinish(t *testing.T) {
	p := newTickingProject(t)
	p.write("enough", "")
	var runs []*process
	for _, name := range []string{"a", "a", "b", "c"} {
		runs = append(runs, p.start("run", "s.yaml", "--set", "name="+name, "--set", "x=[1,2]"))
	}
	for _, run := range runs {
		run.mustExit(0)
	}
	if attempts := p.count(`SELECT count(*) FROM attempts WHERE outcome = 'done'`); attempts != 6 {
		t.Errorf("%d attempts finished", attempts)
	}
}

// behindTLS gives the settings for reaching a home's embedded server as one would Temporal Cloud.
func (p *project) behindTLS() (env []string) {
	sample := httptest.NewTLSServer(nil) // for its certificate, which is valid for 127.0.0.1
	sample.Close()
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: sample.TLS.Certificates, NextProtos: []string{"h2"}})
	check(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	owner := p.owner()
	go func() {
		for outer, err := listener.Accept(); err == nil; outer, err = listener.Accept() {
			if inner, err := net.Dial("tcp", owner.Address); err == nil {
				go func() { _, _ = io.Copy(inner, outer); _ = inner.Close() }()
				go func() { _, _ = io.Copy(outer, inner); _ = outer.Close() }()
			}
		}
	}()
	authority := p.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: sample.Certificate().Raw})))
	return []string{"TEMPORAL_ADDRESS=" + listener.Addr().String(), "TEMPORAL_API_KEY=" + owner.Token, "TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + authority}
}

func TestAHostWithoutTheHomeWorksAndSteersOverTLS(t *testing.T) {
	t.Parallel()
	p, other := newProject(t), newProject(t)
	p.serve()
	other.env = append(other.env, p.behindTLS()...)
	other.write("trial.sh", "#!/bin/sh\necho said $1\necho 'ablate: {\"loss\": 0.5}'\ntest $1 = x=1")
	other.write("s.yaml", sharingSweep+"retries: 0\nparameters: {x: 1}")
	other.start("worker", "--slots", "1")
	mustContain(t, other.start("run", "s.yaml", "--set", "x=[1,2]").mustExit(1).stdout, "0.5", "failed")
	mustContain(t, other.run("logs", other.trials("s")[0].ID), "said x=1")
	mustContain(t, other.run("status"), "ablate serve", "1 worker")
	other.start("cancel", "nothing").mustExit(2)
	if p.states("s") != "done failed" || other.read(".ablate/results.db") != "" {
		t.Errorf("the coordinator's trials are %q", p.states("s"))
	}
	mustContain(t, other.start("serve").mustExit(2).stderr, "already has a coordinator")

	other.env = append(other.env, "TEMPORAL_API_KEY=wrong")
	mustContain(t, other.start("run", "s.yaml").mustExit(1).stderr, "unauthorized")
}
