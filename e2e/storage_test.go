package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ablate/internal/checkpoints"
	"ablate/internal/home"
)

// gated checkpoints three steps, and then waits for the file $GATE.
const gated = `#!/bin/sh
n=$(cat "$ABLATE_CHECKPOINT_DIR/n" 2>/dev/null)
while [ "$n" != 6 ]; do
	until [ "$n" != 3 ] || [ -e "$GATE" ]; do sleep 0.1; done
	n=$((n + 1)); echo $n >"$ABLATE_CHECKPOINT_DIR/n"
	echo "ablate: {\"step\": $n, \"n\": $n, \"checkpoint\": true}"; read ok
done`

const oneModel = "parameters: {image_size: 64, width: 16, embedding: multichannel, epochs: 1, epoch_steps: 2, validation_size: 2}\n"

// withHome is the same project with another home beside its own.
func (p *project) withHome(home string) *project {
	other := *p
	other.home, other.env = home, append(slices.Clone(p.env), "ABLATE_HOME="+home)
	return &other
}

func (p *project) copyHome() *project {
	other := p.withHome(filepath.Join(p.t.TempDir(), "copy"))
	check(p.t, p.command("cp", "-a", p.home, other.home).Run())
	return other
}

func (p *project) exportModel() string {
	p.t.Helper()
	p.run("export", p.trials("model")[0].ID, "-o", "weights.safetensors")
	return p.read("weights.safetensors")
}

// testSharedStore has a home, its copies and a stranger with the same trials use one store. A worker reaches that as alias.
func testSharedStore(p *project, location, alias string) {
	t, gate := p.t, filepath.Join(p.t.TempDir(), "gate")
	p.env = append(p.env, "GATE="+gate)
	p.write("trial.sh", gated)
	p.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: 1}")
	p.write("model.yaml", oneModel)
	p.run("run", "model.yaml", "--checkpoints", location)
	weights := p.exportModel()
	run := p.start("run", "s.yaml")
	eventually(t, "three checkpoints", func() bool {
		return len(p.trials("s")) > 0 && p.count(`SELECT count(*) FROM checkpoints WHERE step = 3`) > 0
	})
	run.interrupt()
	run.mustExit(130)
	check(t, os.WriteFile(gate, nil, 0o600))
	finishes := func(q *project, flags ...string) {
		t.Helper()
		run := q.start(append([]string{"run", "s.yaml"}, flags...)...)
		if len(flags) > 0 {
			q.start("worker", "--checkpoints", alias, "--exit-when-idle").mustExit(0)
		}
		if said := run.mustExit(0).stderr; strings.Contains(said, "Another home") || q.count(`SELECT count(*) FROM attempts WHERE first_step = 3`) != 1 || q.exportModel() != weights {
			t.Errorf("%s lost or copied a checkpoint:\n%s", q.home, said)
		}
	}

	p.copyHome().run("rm", "s", "model")
	stranger := p.withHome(filepath.Join(t.TempDir(), "stranger"))
	stranger.run("run", "s.yaml", "--checkpoints", location)
	stranger.run("rm", "s")
	first, second, late := p.copyHome(), p.copyHome(), p.copyHome()
	for _, copied := range []*project{first, second} {
		mustContain(t, copied.start("run", "model.yaml").mustExit(0).stderr, "takes its own copies")
	}
	finishes(first, "--slots", "0")
	first.run("rm", "s", "model")

	moved := p.withHome(p.home + " moved")
	check(t, os.Rename(p.home, moved.home))
	finishes(moved)
	late.run("run", "s.yaml") // from its start, since the original has moved on
	moved.run("rm", "s", "model")
	if finishes(second); late.exportModel() != weights {
		t.Error("the late copy has other weights")
	}
	second.run("rm", "s", "model")
	late.run("rm", "s", "model")
}

func TestHomesShareAFolder(t *testing.T) {
	t.Parallel()
	location, alias := t.TempDir(), filepath.Join(t.TempDir(), "alias")
	check(t, os.Symlink(location, alias))
	testSharedStore(newProject(t), location, alias)
	if left, _ := filepath.Glob(filepath.Join(location, "*", "[^.]*")); len(left) > 0 {
		t.Errorf("rm left %v", left)
	}
}

// startS3 runs SeaweedFS on loopback, with a bucket that takes no key.
func (p *project) startS3() (endpoint string) {
	dir := p.t.TempDir()
	args := []string{"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=0",
		"-filer.localSocket=" + dir + "/f", "-s3.localSocket=" + dir + "/s", "-s3", "-s3.iam=false", "-s3.port.iceberg=0"}
	var probes []net.Listener
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		for _, flag := range []string{".port.grpc", ".port"} {
			probe, err := net.Listen("tcp", "127.0.0.1:0")
			check(p.t, err)
			port := probe.Addr().(*net.TCPAddr).Port
			probes, args, endpoint = append(probes, probe), append(args, fmt.Sprintf("-%s%s=%d", service, flag, port)), "http://"+probe.Addr().String()
			p.t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port)) }) // it has no flag for these
		}
	}
	for _, probe := range probes {
		check(p.t, probe.Close())
	}
	p.startProgram(needProgram(p.t, "weed"), args...)
	eventually(p.t, "the bucket", func() bool { return succeeds(http.MethodPut, endpoint+"/bucket") })
	return endpoint
}

func succeeds(method, url string) bool {
	request, _ := http.NewRequest(method, url, nil) // both are valid
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func TestHomesShareABucket(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	endpoint := p.startS3()
	query := "anonymous=true&use_path_style=true&region=us-east-1&endpoint=" + endpoint
	testSharedStore(p, "s3://bucket/lab?"+query, "s3://bucket?prefix=lab/&"+query)

	// An upload as a killed worker leaves it.
	stranger := p.withHome(filepath.Join(t.TempDir(), "home"))
	stranger.run("run", "s.yaml", "--checkpoints", "s3://bucket/other?"+query)
	stored, err := home.Home(stranger.home).OpenCheckpoints(t.Context())
	check(t, err)
	db, err := home.Home(stranger.home).ReadResults()
	check(t, err)
	claim, err := db.CheckpointClaim(t.Context())
	check(t, errors.Join(err, db.Close()))
	key := checkpoints.Key(stranger.trials("s")[0].ID, 1, "killed", 9, 9)
	succeeds(http.MethodPost, endpoint+"/bucket/other/"+claim.Folder+"/"+key+"?uploads")
	if keys, err := stored.List(t.Context(), ""); !slices.Contains(keys, key+".partial") {
		t.Fatalf("it is not among %v, %v", keys, err)
	}
	stranger.run("rm", "s")
	if keys, err := stored.List(t.Context(), ""); len(keys) > 0 || err != nil {
		t.Errorf("rm left %v, %v", keys, err)
	}
}

// mustBePrivate fails if another user could read a file under top, other than those named.
func mustBePrivate(t *testing.T, top string, but ...string) {
	t.Helper()
	check(t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		switch {
		case err != nil:
			return err
		case info.IsDir() && info.Mode()&0o077 == 0:
			return fs.SkipDir
		case info.Mode().IsRegular() && info.Mode()&0o077 != 0 && !slices.Contains(but, info.Name()):
			t.Errorf("%s is %v", path, info.Mode())
		}
		return nil
	}))
}

func TestAnOpenFolderKeepsResultsFromOthersAndFromGit(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p = p.withHome(filepath.Join(p.dir, "out"))
	outside := t.TempDir()
	p.write("out/notes.txt", "")
	p.write("out/cache/notes.txt", "")
	p.write("model.yaml", oneModel)
	check(t, errors.Join(os.Chmod(p.home, 0o755), os.Chmod(outside, 0o755)))
	p.serve("--slots", "1", "--checkpoints", outside) // so that the database's log is there too
	p.run("run", "model.yaml")
	for _, folder := range []string{p.home, outside} {
		mustBePrivate(t, folder, "notes.txt", ".gitignore")
		if info, err := os.Stat(folder); err != nil || info.Mode().Perm() != 0o755 {
			t.Errorf("%s has become %v, %v", folder, info.Mode(), err)
		}
	}
	needProgram(t, "git")
	if seen, err := p.command("sh", "-c", "git init -q && git ls-files --others --exclude-per-directory=.gitignore out").Output(); string(seen) != "out/notes.txt\n" {
		t.Errorf("git sees %s, %v", seen, err)
	}
}

func TestAnOldHomeKeepsItsOutsideCheckpointsAndClosesThem(t *testing.T) {
	t.Parallel()
	p := copyProject(t, fixture)
	outside := filepath.Join(p.dir, "outside")
	check(t, errors.Join(os.Rename(filepath.Join(p.dir, "home"), p.home), os.Rename(filepath.Join(p.home, "checkpoints"), outside)))
	p.write(".ablate/coordinator.json", fmt.Sprintf(`{"checkpoints": %q, "mark": "old", "released": true}`, outside))
	p.write("outside/.ablate-coordinator", "old")
	p.write("go-on", "")
	p.copyHome().run("rm", "killed")
	p.run("run", "killed")
	if resumed := p.count(`SELECT count(*) FROM attempts WHERE number = 2 AND first_step > 0`); resumed != 1 {
		t.Errorf("%d trials went on from their checkpoints", resumed)
	}
	mustBePrivate(t, p.home)
	mustBePrivate(t, outside, ".ablate-coordinator")
}
