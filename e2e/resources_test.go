package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// meeting notes what it was given, and ends once $TOGETHER trials have begun.
const meeting = `#!/bin/sh
echo "gpu=$CUDA_VISIBLE_DEVICES threads=$ABLATE_THREADS job=$SLURM_JOB_ID$SLURM_NTASKS$SLURM_PROCID." >>begun
until [ "$(wc -l <begun)" -ge "$TOGETHER" ]; do sleep 0.1; done`

func TestTrialsShareAGPUByFractions(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=3", "ABLATE_CUDA_DRIVER=/none", "TOGETHER=5", "SLURM_JOB_ID=42", "SLURM_NTASKS=1", "SLURM_PROCID=0")
	p.write("trial.sh", meeting)
	p.write("s.yaml", sharingSweep+"resources: {gpus: 0.25, cpus: 0.25, memory: 10MB}\nparameters: {x: [1, 2, 3, 4]}")
	run := p.start("run", "s.yaml")
	eventually(t, "four trials, each in a slot", func() bool {
		var status struct{ Workers []struct{ Slots, Busy int } }
		p.json(&status, "status")
		return strings.Count(p.read("begun"), "\n") == 4 && fmt.Sprint(status.Workers) == "[{4 4}]"
	})
	if got := p.read("begun"); got != strings.Repeat("gpu=3 threads=1 job=42.\n", 4) {
		t.Errorf("the trials had:\n%s", got)
	}
	p.write("begun", "\n\n\n\n\n")
	run.mustExit(0)
	for set, want := range map[string]string{
		"resources.memory=16": "with its unit", "resources.gpus=1.5": "a fraction of one GPU", "resources.cpus=0": "from 0.1",
		"resources.gpu=1": "did you mean gpus", "gpus=1": "keep one of the two",
	} {
		if o := p.try("plan", "s.yaml", "--set", set); o.status != 2 || !strings.Contains(o.stderr, want) {
			t.Errorf("--set %s: status %d: %s", set, o.status, o.stderr)
		}
	}
}

func TestTwoWorkersOnOneMachineUseDifferentGPUs(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=0,1", "ABLATE_CUDA_DRIVER=/none", "TOGETHER=3")
	p.write("trial.sh", meeting)
	p.write("s.yaml", sharingSweep+"gpus: 1\nparameters: {x: [1, 2, 3, 4]}")
	run := p.start("run", "s.yaml")
	eventually(t, "a trial on each GPU", func() bool { return strings.Count(p.read("begun"), "\n") == 2 })
	p.start("worker").awaitNotice("is in use by another worker")
	if got := p.read("begun"); strings.Count(got, "gpu=0") != 1 || strings.Count(got, "gpu=1") != 1 {
		t.Errorf("the trials had:\n%s", got)
	}
	p.write("begun", "\n\n\n")
	if status := run.wait().status; status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestALargeTrialRunsAmidEndlessSmallOnes(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = append(p.env, "CUDA_VISIBLE_DEVICES=0", "ABLATE_CUDA_DRIVER=/none")
	p.write("trial.sh", "#!/bin/sh\ntouch running.$$; echo >>steps; sleep 0.3$(($$ % 10)); [ $1 != x=large ] || ls running.* >beside; rm running.$$")
	p.write("s.yaml", sharingSweep+"method: random\nresources: {gpus: 0.25}\nparameters: {x: {min: 0.0, max: 1.0}}")
	p.write("large.yaml", strings.Replace(sharingSweep, "name: s", "name: large", 1)+"resources: {gpus: 1}\nparameters: {x: large}")
	p.start("run", "s.yaml")
	p.awaitMoreSteps(6)
	p.run("run", "large.yaml")
	if beside := p.read("beside"); strings.Count(beside, "\n") != 1 {
		t.Errorf("on the GPU were:\n%s", beside)
	}
	p.awaitMoreSteps(6)
}
