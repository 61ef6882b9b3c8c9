package e2e

import (
	"crypto/rand"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestCluster(t *testing.T) {
	t.Parallel() // it mostly waits
	s := newSite(t)
	t.Run("S3", func(t *testing.T) { testS3(t, s) })
	t.Run("chaos", func(t *testing.T) { testChaos(t, s) })
}

func undisturbedFindings(p *project, file string) []string {
	alone := newProject(p.t)
	alone.run("run", filepath.Join(p.dir, file))
	return alone.findings("tiny")
}

func (p *project) writePictures(folder string, shade uint8) {
	for i := range uint8(12) {
		picture := image.NewGray(image.Rect(0, 0, 64, 64))
		for at := range picture.Pix {
			picture.Pix[at] = shade + uint8(at)*i
		}
		var file strings.Builder
		check(p.t, png.Encode(&file, picture))
		p.write(fmt.Sprintf("%s/%d.png", folder, i), file.String())
	}
}

// testS3 has hosts that share nothing but Temporal's address and the keys to a bucket.
func testS3(t *testing.T, s *site) {
	needProgram(t, "weed")
	p := s.user(t)
	p.env = append(p.env, "AWS_ACCESS_KEY_ID=ablate", "AWS_SECRET_ACCESS_KEY="+rand.Text())
	p.write("tiny.yaml", tinySweep(120)+"data: {images: photos}\n")
	p.writePictures("photos", 0)
	weed := *p
	weed.tmp = t.TempDir()
	weed.env = append(slices.Clone(p.env), "TMPDIR="+weed.tmp)
	weed.startProgram(filepath.Join(s.deploy, "s3.sh"), t.TempDir(), "-s3.ip.bind="+hubAddress)
	want := undisturbedFindings(p, "tiny.yaml")
	weed.awaitBucket()

	p.start("serve", "--listen", "127.0.0.1:0", "--open", hubAddress+":0",
		"--checkpoints", "s3://checkpoints/study?endpoint=http://"+hubAddress+":8333&use_path_style=true&region=us-east-1")
	p.awaitCoordinator()
	p.run("run", "tiny.yaml", "--detach")
	check(t, os.RemoveAll(filepath.Join(p.dir, "photos")))
	worker := func(shade uint8, args ...string) *process {
		h := s.newHost(p)
		h.writePictures("copy/photos", shade)
		return h.start(append([]string{"worker", "--slots", "1", "--data-root", "copy"}, args...)...)
	}

	mismatched := worker(1)
	eventually(t, "the worker with other data to say so", func() bool {
		return strings.Contains(mismatched.stderr.String(), "takes no trial of tiny: its data differs") && strings.Contains(p.run("status"), "its data differs")
	})
	if _, attempts, _ := p.progress("tiny"); attempts > 0 {
		t.Fatal("a worker with other data took a trial")
	}

	for p.count(`SELECT count(*) FROM attempts WHERE outcome = 'handed back' AND last_step > 0`) == 0 { // the signal may fall between two trials
		drained := worker(0)
		eventually(t, "training to start", func() bool {
			return slices.ContainsFunc(p.trials("tiny"), func(trial trialRow) bool { return trial.State == "running" && trial.Step > 0 })
		})
		drained.signal(syscall.SIGTERM)
		drained.mustExit(0)
	}
	if trials := p.trials("tiny"); slices.ContainsFunc(trials, func(trial trialRow) bool { return trial.State == "running" }) {
		t.Errorf("a drained worker kept a trial: %+v", trials)
	}

	if o := worker(0, "--exit-when-idle").wait(); o.status != 0 || strings.Contains(o.stderr, "WARN") {
		t.Errorf("an idle worker left with status %d, or with warnings", o.status)
	}
	sameFindings(t, p.findings("tiny"), want)
	var logs string
	for _, trial := range p.trials("tiny") {
		logs += s.newHost(p).run("logs", trial.ID)
	}
	mustContain(t, logs, "resuming from the checkpoint of step")

	// A command, with a checkpoint that S3 takes in several parts.
	const script = `#!/bin/sh
cd "$ABLATE_CHECKPOINT_DIR"
[ ! -e sum ] || exec sha256sum -c sum
head -c 40000000 /dev/urandom >big && sha256sum big >sum
echo 'ablate: {"checkpoint": true}'; read ok; exit 1`
	p.write("code/trial.sh", script)
	p.write("code/s.yaml", scriptSweep+"retries: 1\nparameters: {x: 1}")
	h := s.newHost(p)
	h.write("clone/trial.sh", script)
	direct := h.start("worker", "--data-root", "clone")
	p.run("run", "code/s.yaml")
	mustContain(t, p.run("logs", p.trials("s")[0].ID), "big: OK")
	direct.kill()
	mismatched.kill()

	// Hosts with only a code, and the keys to neither server. The second checkpoint is mostly copied within the bucket.
	stranger := func(code string) host {
		h := s.newHost(p).blind(p.dir)
		h.env = append(slices.DeleteFunc(h.env, func(variable string) bool {
			return strings.HasPrefix(variable, "TEMPORAL_ADDRESS") || strings.HasPrefix(variable, "TEMPORAL_NAMESPACE") || strings.Contains(variable, "ACCESS_KEY")
		}), "ABLATE_JOIN="+code)
		return h
	}
	stranger(p.invite()).start("worker", "--slots", "1")
	laptop := stranger(p.invite("--submit"))
	laptop.write("trial.sh", strings.Replace(script, "read ok;", `read ok; echo >>big; sha256sum big >sum; echo 'ablate: {"checkpoint": true}'; read ok;`, 1))
	laptop.write("s.yaml", scriptSweep+"retries: 1\nparameters: {x: 2}")
	laptop.run("run", "s.yaml", "--set", "name=joined")
	laptop.run("files", laptop.trials("joined")[0].ID, "-o", "got")
	laptop.shell("cd got/_checkpoint; sha256sum -c sum; [ $(wc -c <big) = 40000001 ]")
}

func (p *project) awaitBucket() {
	p.t.Cleanup(func() { // SeaweedFS has no flag for these
		for _, socket := range []string{"master-grpc-19333", "volume-grpc-18080", "filer-grpc-18888", "s3-grpc-18333"} {
			_ = os.Remove("/tmp/seaweedfs-" + socket + ".sock")
		}
	})
	eventually(p.t, "the bucket", func() bool {
		return p.command("sh", "-c", "echo s3.bucket.list | weed shell -master=127.0.0.1:9333 | grep -q checkpoints").Run() == nil
	})
}
