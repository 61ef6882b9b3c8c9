// Package slurm keeps workers queued as SLURM jobs while there are trials for them.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"ablate/internal/wait"
)

const (
	askEvery  = 10 * time.Second // SLURM's controller serves a whole cluster
	idleLimit = time.Minute      // after which a job that has no trial, and none to come, gives its node back
	joinLimit = 5 * time.Minute  // for a running job to reach the coordinator
	restLimit = 10 * time.Minute // after which a standing coordinator tries again with jobs that kept failing
)

// Jobs are a coordinator's worker jobs.
type Jobs struct {
	Options  string // of sbatch, for the shell
	Most     int    // queued or running at once
	Owner    string // tells this coordinator from others, and stays the same when it is started again
	Code     string // a join code
	Flags    string // of `ablate worker`, for the job's shell
	Logs     string // the folder for the jobs' output
	Adopt    bool   // any jobs that are left of an earlier coordinator can work for this one
	Standing bool   // the coordinator serves other sweeps too, so jobs that keep failing do not end it
	Look     func(context.Context) (Work, error)
	Notify   func(string)

	jobs      map[string]*job // by id
	submitted bool
	failures  int    // jobs in a row that were of no use
	cause     string // of the last
	warned    string
}

// Work is what the coordinator knows at one moment.
type Work struct {
	Ready   int               // trials that could start now
	Sweeps  string            // changes when one comes, goes or is steered
	Workers map[string]Worker // by job id
}

// Worker is a job that has joined.
type Worker struct {
	Busy    bool
	Refusal string // set if it takes no trial of any sweep
}

type job struct {
	joined bool
	idle   time.Time // since when it has been running without a trial
}

// Keep runs until ctx ends, or jobs keep failing. It then cancels the jobs, and waits for their workers to hand their trials back.
func (j *Jobs) Keep(ctx context.Context) (err error) {
	if err := os.MkdirAll(j.Logs, 0o700); err != nil {
		return err
	}
	if j.jobs = map[string]*job{}; !j.Adopt {
		j.warn(j.cancel())
	}
	defer func() { err = errors.Join(err, j.end(context.WithoutCancel(ctx))) }()
	var asked time.Time
	for more := true; more; more = wait.Sleep(ctx, time.Second, nil) {
		work, err := j.Look(ctx)
		if err != nil {
			continue // the coordinator says what is wrong with its database
		}
		for id, w := range work.Workers {
			if known := j.jobs[id]; known != nil {
				if known.joined = true; w.Busy {
					known.idle, j.failures = time.Time{}, 0
				}
			}
		}
		if time.Since(asked) < askEvery || work.Ready == 0 && len(j.jobs) == 0 && !asked.IsZero() {
			continue
		}
		asked = time.Now()
		if err = j.adjust(ctx, work); err != nil && !j.submitted {
			return err
		}
		if j.warn(err); j.failures >= j.Most+2 && len(j.jobs) == 0 {
			if !j.Standing {
				return fmt.Errorf("%d SLURM jobs in a row were of no use. The last %s", j.failures, j.cause)
			}
			j.rest(ctx, work.Sweeps)
		}
	}
	return nil
}

// rest waits for the sweeps to change, or for the cluster to get over a fault.
func (j *Jobs) rest(ctx context.Context, sweeps string) {
	j.Notify(fmt.Sprintf("%d SLURM jobs in a row were of no use, so no more are submitted until a sweep changes, or for %v", j.failures, restLimit))
	for deadline := time.Now().Add(restLimit); time.Now().Before(deadline) && wait.Sleep(ctx, time.Second, nil); {
		if work, err := j.Look(ctx); err == nil && work.Sweeps != sweeps {
			break
		}
	}
	j.failures = 0
}

// adjust takes note of the jobs that have ended, cancels those that are of no use, and submits what is lacking.
func (j *Jobs) adjust(ctx context.Context, work Work) error {
	queue, err := j.queue()
	if err != nil {
		return err
	}
	for id, known := range j.jobs {
		if _, queued := queue[id]; queued {
			continue
		}
		if known.joined {
			j.Notify("SLURM job " + id + " has ended")
		} else {
			j.fail(id, "ended before its worker had joined")
		}
		delete(j.jobs, id)
	}
	coming := 0
	for _, id := range slices.Sorted(maps.Keys(queue)) {
		if j.jobs[id] == nil {
			j.jobs[id], j.submitted = &job{}, true
		}
		known, worker, running := j.jobs[id], work.Workers[id], queue[id] == "RUNNING"
		if !running || worker.Busy || known.idle.IsZero() {
			known.idle = time.Now()
		}
		_, present := work.Workers[id]
		switch idle := time.Since(known.idle); {
		case worker.Refusal != "" && !worker.Busy:
			j.fail(id, "took no trial: "+worker.Refusal)
		case !present && (queue[id] == "SUSPENDED" || queue[id] == "STOPPED"): // for so long that its trials go to others
			j.Notify("SLURM job " + id + " is suspended, so it is cancelled")
		case !present && idle > joinLimit:
			j.fail(id, "did not reach the coordinator")
		case work.Ready == 0 && (!running && !known.joined || idle > idleLimit):
		default:
			if !known.joined {
				coming++
			}
			continue
		}
		if err := j.cancel(id); err != nil {
			return err
		}
		delete(j.jobs, id)
	}
	for ; len(j.jobs) < j.Most && coming < work.Ready && j.failures < j.Most+2 && ctx.Err() == nil; coming++ {
		id, err := j.submit()
		if err != nil {
			return err
		}
		j.jobs[id], j.submitted = &job{}, true
		j.Notify("Submitted SLURM job " + id)
	}
	return nil
}

func (j *Jobs) fail(id, how string) {
	j.failures++
	j.cause = how
	switch output, err := os.ReadFile(j.log(id)); {
	case j.jobs[id].joined:
	case err != nil:
		j.cause += ", and left no output in " + j.Logs + ". If the nodes do not see that folder, give sbatch --output"
	default:
		j.cause += fmt.Sprintf(". %s ends:\n%s", j.log(id), strings.TrimSpace(string(output[max(0, len(output)-600):])))
	}
	j.Notify("SLURM job " + id + " " + j.cause)
}

func (j *Jobs) warn(err error) {
	if err != nil && err.Error() != j.warned {
		j.warned = err.Error()
		j.Notify(j.warned + "; trying again")
	}
}

func (j *Jobs) end(ctx context.Context) error {
	if err := j.cancel(); err != nil && j.submitted {
		return fmt.Errorf("%w\nCancel the workers with `scancel --name=%s`", err, j.name())
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if work, err := j.Look(ctx); err != nil || !slices.ContainsFunc(slices.Collect(maps.Keys(j.jobs)), func(id string) bool { return work.Workers[id].Busy }) {
			break
		}
	}
	return nil
}
