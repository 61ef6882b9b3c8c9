package slurm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"ablate/internal/join"
	"ablate/internal/lazy"
	"ablate/internal/spelling"
	"ablate/internal/usage"
)

var (
	ownOption    = lazy.Regexp(`(?:^|\s)(--array|--wrap|--wait|--clusters|-[aMW])(?:$|[\s=\d])`)
	exportOption = lazy.Regexp(`(?:^|\s)--export[=\s]+['"]?([^\s'"]+)`)
)

// Check says why jobs cannot be submitted with these options of sbatch, if they cannot.
func Check(options string) error {
	if option := ownOption().FindStringSubmatch(options); option != nil {
		return usage.Errorf("--slurm does not take %s: each job is one worker on this cluster, and --slurm-jobs says how many", option[1])
	}
	if words := strings.Fields(options); len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		return usage.Errorf("--slurm takes options of sbatch, such as '-p gpu -t 4:00:00', and no script; %q is not one", words[0])
	}
	if _, err := exec.LookPath("sbatch"); err != nil {
		return usage.Errorf("--slurm needs sbatch on PATH: run this on the cluster's login node")
	}
	return nil
}

// name is that of all these jobs. By it a coordinator finds those of one that was killed.
func (j *Jobs) name() string { return fmt.Sprintf("ablate-%.4x", sha256.Sum256([]byte(j.Owner))) }

// submit queues a worker. Its code goes in the job's environment, and in neither its script nor a command line.
func (j *Jobs) submit() (id string, err error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	// Of two values for an option, sbatch takes the later.
	line := `exec sbatch --nodes=1 --no-requeue --signal=B:TERM@60 --output="$1" ` + strings.ReplaceAll(j.Options, "\n", " ") + ` --parsable --job-name="$2"`
	exports := cmp.Or(os.Getenv("SBATCH_EXPORT"), "ALL")
	if option := exportOption().FindStringSubmatch(j.Options); option != nil {
		exports = option[1]
	}
	if !strings.HasPrefix(strings.ToUpper(exports), "ALL") {
		line += ` --export="$3"`
	}
	exports = regexp.MustCompile(`(?i)^(NONE|NIL),`).ReplaceAllString(exports+","+join.Variable, "")
	script := "#!/bin/sh\nexec " + spelling.ShellWord(self) + " worker " + j.Flags + "\n"
	output, err := run(script, []string{join.Variable + "=" + j.Code}, "sh", "-c", line, "sbatch", strings.ReplaceAll(j.Logs, "%", "%%")+"/slurm-%j.out", j.name(), exports)
	if err != nil {
		return "", err
	}
	id, _, _ = strings.Cut(output[strings.LastIndexByte(output, '\n')+1:], ";") // a site may print more before it
	return id, nil
}

func (j *Jobs) log(id string) string { return filepath.Join(j.Logs, "slurm-"+id+".out") }

// queue gives the state of each job that has not ended.
func (j *Jobs) queue() (states map[string]string, err error) {
	output, err := run("", nil, "squeue", "--noheader", "--all", "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED,STOPPED", "--format=%i %T", j.user(), "--name="+j.name())
	states = map[string]string{}
	for line := range strings.Lines(output) {
		id, state, _ := strings.Cut(strings.TrimSpace(line), " ")
		states[id] = state
	}
	return states, err
}

func (*Jobs) user() string { return "--user=" + strconv.Itoa(os.Getuid()) }

// cancel ends the given jobs, or else all.
func (j *Jobs) cancel(ids ...string) error {
	_, err := run("", nil, "scancel", append([]string{"--quiet", j.user(), "--name=" + j.name()}, ids...)...)
	return err
}

// run is not cut short by Ctrl-C, or a job could be submitted after all were cancelled.
func run(stdin string, env []string, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// What describes a job that this process is in must not reach new ones, and the user's filters must not hide any.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SLURM_") && !strings.HasPrefix(variable, "SLURM_CONF") && !strings.HasPrefix(variable, "SLURM_JWT") ||
			strings.HasPrefix(variable, "SQUEUE_") || strings.HasPrefix(variable, "SCANCEL_")
	}), env...)
	cmd.Stdin, cmd.WaitDelay, cmd.SysProcAttr = strings.NewReader(stdin), time.Second, &syscall.SysProcAttr{Setpgid: true}
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.TrimSpace(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(output)), err
}

// OwnJob is the id of the job that this process is in, or "".
func OwnJob() string { return os.Getenv("SLURM_JOB_ID") }
