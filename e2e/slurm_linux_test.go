package e2e

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// slurmSite is a real munged, slurmctld and slurmd, in a network namespace with no route out.
type slurmSite struct {
	*project
	far *project // the servers' folder, where trials also note their steps
}

const slurmConfig = `ClusterName=test
SlurmctldHost=%[2]s(127.0.0.1)
SlurmUser=root
AuthInfo=socket=%[1]s/munge
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeAddr=127.0.0.1 NodeHostname=%[2]s CPUs=2 RealMemory=64000
PartitionName=low Nodes=node Default=YES PriorityTier=1
PartitionName=high Nodes=node PriorityTier=2
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
`

func newSlurmSite(t *testing.T) slurmSite {
	needVariable(t, "ABLATE_TEST_CLUSTER")
	t.Parallel() // these tests mostly wait
	s := slurmSite{project: newProject(t)}
	dir, err := os.MkdirTemp("", "slurm") // short, for the sockets
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	host, err := os.Hostname()
	check(t, err)
	host, _, _ = strings.Cut(host, ".")
	s.env = append(s.env, "SLURM_CONF="+s.at(dir).write("slurm.conf", fmt.Sprintf(slurmConfig, dir, host)), "FAR="+dir)
	holder := s.startProgram("unshare", "--net", "sh", "-ec",
		"ip link set lo up; ip link add lan type bridge; ip address add "+hubAddress+"/24 dev lan; ip link set lan up; echo ready; exec sleep 36000")
	eventually(t, "a namespace", func() bool { return holder.stdout.String() != "" })
	s.launcher = []string{"nsenter", fmt.Sprintf("--net=/proc/%d/ns/net", holder.cmd.Process.Pid)}
	s.far = s.at(dir)
	s.far.write("key", rand.Text()+rand.Text())
	s.far.shell("mkdir state spool; chmod 600 key")
	s.far.startProgram("munged", "--foreground", "--force", "--socket="+dir+"/munge", "--key-file="+dir+"/key", "--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/seed")
	eventually(t, "munged", func() bool { return s.command("munge", "--no-input", "--socket="+dir+"/munge").Run() == nil })
	s.far.startProgram("slurmctld", "-D")
	s.far.startProgram("slurmd", "-D", "-N", "node")
	t.Cleanup(func() {
		s.ask("scancel", "--user=root")
		s.awaitJobs("")
	})
	eventually(t, "the node", func() bool { return strings.HasPrefix(s.ask("sinfo", "--noheader", "--format=%T"), "idle\n") })
	s.write("trial.sh", lasting)
	s.write("s.yaml", scriptSweep+"retries: 0\nparameters: {x: 1}")
	return s
}

func (s slurmSite) ask(program string, args ...string) string {
	return s.startProgram(program, args...).wait().stdout
}

// awaitJobs takes their states, sorted.
func (s slurmSite) awaitJobs(states string) {
	s.t.Helper()
	eventually(s.t, "the jobs to be "+states, func() bool {
		return strings.Join(slices.Sorted(strings.FieldsSeq(s.ask("squeue", "--noheader", "--format=%T"))), " ") == states
	})
}

func (s slurmSite) awaitAttempts(n int) {
	s.t.Helper()
	eventually(s.t, fmt.Sprint("attempt ", n), func() bool { trials := s.trials("s"); return len(trials) > 0 && trials[0].Attempts >= n })
	s.far.awaitMoreSteps(2)
}

func TestSlurmJobsAreReplaced(t *testing.T) {
	s := newSlurmSite(t)
	run := s.start("run", "s.yaml", "--slurm", "--ntasks=1 --time=10 --export=FAR,TMPDIR,PATH,XDG_CACHE_HOME="+s.tmp)
	s.awaitAttempts(1)
	s.awaitJobs("RUNNING") // one trial needs no more
	s.mustHideCodes(s.far.dir, run.stderr.String(), s.ask("scontrol", "show", "job", "1"), s.ask("scontrol", "write", "batch_script", "1", "-"))
	if env := s.far.read("environments"); strings.Contains(env, "SLURM_NTASKS") || !strings.Contains(env, "SLURM_JOB_ID=1\n") {
		t.Errorf("a trial's environment is:\n%s", env)
	}

	s.shell("scancel 1")
	s.awaitAttempts(2)
	s.shell("scontrol update job=2 TimeLimit=1")
	s.awaitAttempts(3)
	s.shell("sbatch --partition=high --cpus-per-task=2 --output=/dev/null --wrap true") // which preempts it
	s.awaitAttempts(4)
	s.shell("scontrol suspend $(squeue --noheader --states=RUNNING --format=%%i)")
	s.awaitAttempts(5)
	s.far.write("enough", "")
	if status := run.wait().status; status != 0 {
		t.Errorf("status %d", status)
	}
	s.mustHaveAttempts("cpu ", "cpu resumed", "cpu resumed", "cpu resumed", "cpu resumed done")
	s.awaitJobs("")
}

func TestSlurmJobsOutliveAKilledRunAndEndWithCtrlC(t *testing.T) {
	s := newSlurmSite(t)
	s.env = append(s.env, "XDG_CACHE_HOME="+s.tmp)
	command := []string{"run", "s.yaml", "--set", "x=[1,2,3,4,5]", "--slurm", "--cpus-per-task 1", "--slurm-jobs", "3"}
	run := s.start(command...)
	s.awaitJobs("PENDING RUNNING RUNNING")
	eventually(t, "two trials", func() bool { return strings.Count(s.far.read("environments"), "ABLATE_TRIAL=") == 2 })
	run.kill()

	run = s.start(command...)
	before := s.trials("s")[0].Step
	eventually(t, "reports again", func() bool { return s.trials("s")[0].Step > before+10 })
	run.interrupt()
	if o := run.wait(); o.status != 130 || strings.Contains(o.stderr, "Submitted") {
		t.Errorf("status %d: %s", o.status, o.stderr)
	}
	s.awaitJobs("")
	if trials := s.trials("s"); slices.ContainsFunc(trials, func(trial trialRow) bool { return trial.State != "queued" || trial.Attempts > 1 }) {
		t.Errorf("the trials are %+v", trials)
	}
}

func TestSlurmJobsThatAreOfNoUseEndTheRun(t *testing.T) {
	s := newSlurmSite(t)
	s.env = append(s.env, "XDG_CACHE_HOME="+s.tmp)
	for want, args := range map[string][]string{
		"invalid partition":       {"--slurm", "-p none"},
		"unknown flag: --slot":    {"--slurm", "", "--worker-flags", "--slot 1"},
		"a trial needs 2 core(s)": {"--slurm", "-c 1", "--set", "resources.cpus=2"},
	} {
		if o := s.try(append([]string{"run", "s.yaml", "--slurm-jobs", "1"}, args...)...); o.status != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("%q: status %d: %s", args, o.status, o.stderr)
		}
		s.awaitJobs("")
	}
}

func TestSlurmJobsThatAreOfNoUseDoNotEndServe(t *testing.T) {
	s := newSlurmSite(t)
	s.env = append(s.env, "XDG_CACHE_HOME="+s.tmp)
	s.far.write("enough", "")
	serve := s.start("serve", "--listen", "127.0.0.1:0", "--slurm", "-c 1", "--slurm-jobs", "1")
	s.run("run", "s.yaml", "--set", "name=broken", "--set", "setup=exit 1", "--detach")
	serve.awaitNotice("no more are submitted")
	s.run("run", "s.yaml", "--slots", "0")
}

func TestSlurmRecipeRequeuesOneTaskOfAnArray(t *testing.T) {
	s := newSlurmSite(t)
	recipe, err := filepath.Abs("../examples/slurm/ablate.sbatch")
	check(t, err)
	s.prependPath(filepath.Dir(s.far.write("bin/ablate", "#!/bin/sh\necho >>steps; exec sleep 600")))
	s.far.env = s.env
	s.far.shell("sbatch --array=1-2 --cpus-per-task=1 %s worker", recipe)
	eventually(t, "both tasks", func() bool { return s.far.read("steps") == "\n\n" })
	s.shell("scancel --batch --signal=USR1 1_2") // the last task has the array's id
	s.awaitJobs("PENDING RUNNING")
}
