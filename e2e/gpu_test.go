package e2e

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"

	"ablate/trainer/cuda/emulator"
)

// newGPUProject has emulated GPUs of the given kinds, and a sweep "g" that no fault may be blamed on.
func newGPUProject(t *testing.T, kinds string, steps int, more string) *project {
	p := newProject(t)
	p.env = slices.DeleteFunc(p.env, func(variable string) bool { return strings.HasPrefix(variable, "CUDA_VISIBLE_DEVICES=") })
	p.env = append(p.env, "ABLATE_CUDA_DRIVER="+emulator.Library(t), "EMULATED_GPUS="+kinds, "EMULATED_FAULTS="+p.dir)
	p.write("g.yaml", fmt.Sprintf(`retries: 0
parameters: {image_size: 64, width: 16, embedding: multichannel, epochs: 1, epoch_steps: %d, validation_size: 1}
%s`, steps, more))
	return p
}

// attempts lists each one's device, whether it resumed, its outcome and its error, oldest first.
func (p *project) attempts() (lines []string) {
	p.t.Helper()
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(p.home, "results.db")+"?mode=ro")
	check(p.t, err)
	defer func() { check(p.t, db.Close()) }()
	var all sql.NullString
	check(p.t, db.QueryRow(`SELECT group_concat(line, '|') FROM
		(SELECT trim(device || iif(first_step > 0, ' resumed ', ' ') || coalesce(outcome, '') || ' ' || error) AS line FROM attempts ORDER BY number, device)`).Scan(&all))
	return strings.Split(all.String, "|")
}

func (p *project) mustHaveAttempts(starts ...string) {
	p.t.Helper()
	if got := p.attempts(); !slices.EqualFunc(got, starts, strings.HasPrefix) {
		p.t.Errorf("the attempts are %q, want %q", got, starts)
	}
}

func (p *project) awaitStep(sweep string, past int64) {
	eventually(p.t, "a step", func() bool {
		steps, _, _ := p.progress(sweep)
		return steps > past
	})
}

func TestOnlyGPUsThatPassTheirCheckTrain(t *testing.T) {
	p := newGPUProject(t, "sound,wrong,old,sound", 1, "gpu_only: true\nseeds: [1, 2]")
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=2,1,3")
	mustContain(t, p.try("run", "g.yaml", "--slots", "2").stderr, "cuda:0 (Emulated GPU) will not train", "capability 7.0", "cuda:1 (Emulated GPU) will not train: it disagrees with the processor",
		"offers 2 slot(s) on cuda:2")
	p.mustHaveAttempts("cuda:2 done", "cuda:2 done")
}

func TestAnUnusableGPUIsReported(t *testing.T) {
	p := newGPUProject(t, "wrong", 1, "")
	for device, want := range map[string]struct {
		status int
		text   string
	}{"cuda": {1, "no GPU passed its check"}, "cuda:1": {2, "can see 1 GPU"}, "gpu": {2, "give auto, cpu, cuda"}} {
		if o := p.try("run", "g.yaml", "--device", device); o.status != want.status || !strings.Contains(o.stderr, want.text) {
			t.Errorf("--device %s: status %d: %s", device, o.status, o.stderr)
		}
	}
	mustContain(t, p.try("run", "g.yaml").stderr, "will not train", "runs on the processor")
	p.mustHaveAttempts("cpu done")

	run := p.start("run", "g.yaml", "--set", "name=only", "--set", "seed=2", "--set", "gpu_only=true")
	eventually(t, "the refusal", func() bool { return strings.Contains(run.stderr.String(), "none of this worker's passed") })
	run.kill()

	p.env = append(p.env, "EMULATED_DRIVER=broken")
	o := p.try("bench", "--set", "image_size=64", "--set", "width=16", "--time", "1ms")
	mustContain(t, o.stderr+o.stdout, "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "cpu/")
}

func TestATrialMovesBetweenDevices(t *testing.T) {
	const steps = 16
	undisturbed := newGPUProject(t, "sound", steps, "")
	undisturbed.run("run", "g.yaml", "--device", "cpu")
	undisturbed.mustHaveAttempts("cpu done")

	// It starts on the processor, goes on from there on a GPU, and ends on the processor again when that is lost.
	p := newGPUProject(t, "sound", steps, "")
	p.run("run", "g.yaml", "--device", "cpu", "--set", "name=start", "--set", "epochs=0.125")
	run := p.start("run", "g.yaml", "--checkpoint-every", "1ms")
	p.awaitStep("g", 3)
	p.write("lost0", "")
	mustContain(t, run.wait().stderr, "CUDA_ERROR_LAUNCH_FAILED", "no longer passes its check", "runs on the processor")
	p.mustHaveAttempts("cpu done", "cuda:0 resumed handed back GPU: unspecified launch failure", "cpu resumed done")
	got, want := p.trials("g")[0].Metrics["val/loss"].(float64), undisturbed.trials("g")[0].Metrics["val/loss"].(float64)
	if math.Abs(got-want) > 1e-4*want {
		t.Errorf("val/loss is %v, and on the processor alone %v", got, want)
	}
}

func TestHalfPrecisionIsAnotherTrialAndDiffersOnlyOnAGPU(t *testing.T) {
	for device, differs := range map[string]bool{"cpu": false, "cuda": true} {
		p := newGPUProject(t, "sound", 2, "")
		mustContain(t, p.try("run", "g.yaml", "--device", device, "--set", "precision=[float32,half]").stderr, "a processor trains in float32")
		mustContain(t, p.try("table", "g").stdout, "precision", "float32", "half")
		mustContain(t, p.try("plan", "g.yaml", "--set", "precision=[float32,half]").stdout, "float32", "half")
		trials := p.trials("g")
		full, half := trials[0].Metrics["val/psnr"].(float64), trials[1].Metrics["val/psnr"].(float64)
		if (full != half) != differs || math.Abs(full-half) > 0x1p-10*full {
			t.Errorf("on %s, val/psnr is %v in float32 and %v in half precision", device, full, half)
		}
	}
}

func TestAFullGPUGivesUpASlot(t *testing.T) {
	p := newGPUProject(t, "sound", 1000, "")
	run := p.start("run", "g.yaml", "--slots", "2")
	p.awaitStep("g", 0)
	p.write("full0", "") // the first trial has all that its steps need
	p.start("run", "g.yaml", "--set", "name=second", "--set", "seed=2", "--detach").wait()
	eventually(t, "the slot to go", func() bool { return strings.Contains(run.stderr.String(), "gives one up") })
	check(t, os.Remove(filepath.Join(p.dir, "full0")))
	eventually(t, "the trial to be given back", func() bool { return strings.Contains(fmt.Sprint(p.attempts()), "handed back GPU: out of memory") })
	if first, second := p.trials("g")[0], p.trials("second")[0]; first.State != "running" || second.State != "queued" || second.Attempts != 1 {
		t.Errorf("the trials are %+v and %+v", first, second)
	}
}

func TestATrialTooLargeForTheGPUFailsAlone(t *testing.T) {
	p := newGPUProject(t, "sound", 1, "rows: [{width: 512}, {width: 16}]")
	p.env = append(p.env, "EMULATED_MEMORY=150000000")
	if o := p.try("run", "g.yaml"); o.status != 1 {
		t.Errorf("status %d", o.status)
	}
	if trials := p.trials("g"); trials[0].State != "failed" || !strings.Contains(trials[0].Error, "out of memory") || trials[0].Attempts != 2 || trials[1].State != "done" {
		t.Errorf("the trials are %+v", trials)
	}
}
