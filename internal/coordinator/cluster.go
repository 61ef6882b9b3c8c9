package coordinator

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ablate/internal/home"
	"ablate/internal/join"
	"ablate/internal/slurm"
	"ablate/internal/ssh"
	"ablate/internal/wait"
	"ablate/results/store"
)

// Cluster says which workers to start on other machines.
type Cluster struct {
	SSH         []string // hosts
	Slurm       string   // the options of sbatch
	SlurmJobs   int      // 0 for no SLURM
	WorkerFlags string
}

func (c Cluster) startsWorkers() bool { return len(c.SSH) > 0 || c.SlurmJobs > 0 }

// codeLifetime ends the code of a process that was killed, and never started again.
const codeLifetime = 7 * 24 * time.Hour

// startCluster keeps the workers going for the home's coordinator, in this process or another. sweep is "" for a standing one.
// The result is nil if none are wanted. It ends by itself only once every host, and SLURM, has failed.
func (o Options) startCluster(sweep string) *ownWorker {
	if !o.startsWorkers() {
		return nil
	}
	return startWorker(func(ctx context.Context) (err error) {
		var coordinator home.Owner
		for running := false; !running || !coordinator.Ready; coordinator, running, _ = o.Home.Owner() {
			if !wait.Sleep(ctx, 100*time.Millisecond, nil) {
				return nil
			}
		}
		if o.SlurmJobs > 0 && !coordinator.Open {
			return fmt.Errorf("SLURM's jobs cannot reach the coordinator in process %d: start that with --open", coordinator.PID)
		}
		owner := fmt.Sprintf("%q", []string{coordinator.Host, string(o.Home), sweep})
		file := filepath.Join(string(o.Home), "join", fmt.Sprintf("%.8x.code", sha256.Sum256([]byte(owner))))
		code, old, err := o.clusterCode(file, join.Addresses(coordinator.Door))
		if err != nil {
			return err
		}
		defer func() { _, _ = join.Revoke(o.Home, code.ID()), os.Remove(file) }() // the user may have revoked it
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			for wait.Sleep(ctx, time.Hour, nil) {
				_ = join.Renew(o.Home, code.ID(), codeLifetime) // there are days to try again
			}
		}()

		// A worker that has lost its coordinator leaves by itself. A job waits longer, since it would have to queue again.
		flags := func(patience time.Duration) string {
			return fmt.Sprintf("--exit-when-away %v %s", patience, o.WorkerFlags)
		}
		var duties []func(context.Context) error
		for _, host := range slices.Compact(slices.Sorted(slices.Values(o.SSH))) {
			duties = append(duties, (&ssh.Worker{Host: host, Owner: owner, Code: code.Text(), Flags: flags(2 * o.LostAfter), Dial: o.dialDoor, Notify: o.Notify}).Keep)
		}
		if o.SlurmJobs > 0 {
			duties = append(duties, (&slurm.Jobs{
				Options: o.Slurm, Most: o.SlurmJobs, Owner: owner, Code: code.Text(), Flags: flags(10 * o.LostAfter),
				Logs: filepath.Join(string(o.Home), "slurm"), Adopt: old, Standing: sweep == "", Look: o.slurmWork, Notify: o.Notify,
			}).Keep)
		}
		return o.keepAll(ctx, duties)
	})
}

// keepAll returns the error of the last to end. Those before it are notices.
func (o Options) keepAll(ctx context.Context, duties []func(context.Context) error) error {
	ended := make(chan error)
	for _, keep := range duties {
		go func() { ended <- keep(ctx) }()
	}
	for range duties[1:] {
		if err := <-ended; err != nil {
			o.Notify(err.Error())
		}
	}
	return <-ended
}

// clusterCode is the code that a killed process left in the file, if its workers can go on as they are. Else it is a new one.
func (o Options) clusterCode(file string, addresses []string) (code join.Code, old bool, err error) {
	settings := fmt.Sprintf("%q", []any{addresses, o.Slurm, o.WorkerFlags})
	stored, _ := os.ReadFile(file) // there is mostly none
	text, oldSettings, _ := strings.Cut(string(stored), "\n")
	if code, err = join.Parse(text); err == nil {
		if oldSettings == settings && join.Renew(o.Home, code.ID(), codeLifetime) == nil {
			return code, true, nil
		}
		_ = join.Revoke(o.Home, code.ID()) // it may be gone
	}
	if code, err = join.Invite(o.Home, join.Worker, addresses, codeLifetime); err != nil {
		return code, false, err
	}
	return code, false, os.WriteFile(file, []byte(code.Text()+"\n"+settings), 0o600)
}

func (o Options) dialDoor() (net.Conn, error) {
	coordinator, running, err := o.Home.Owner()
	if err != nil || !running {
		return nil, errors.Join(err, net.ErrClosed)
	}
	return net.Dial("tcp", coordinator.Door) // which takes an unspecified address for this host
}

func (o Options) slurmWork(ctx context.Context) (work slurm.Work, err error) {
	coordinator, _, ownerErr := o.Home.Owner()
	demands, demandsErr := o.DB.Demands(ctx, o.SlurmJobs)
	workers, workersErr := o.DB.Workers(ctx)
	attempts, err := o.DB.RunningAttempts(ctx)
	demands = slices.DeleteFunc(demands, func(d store.Demand) bool {
		return d.State != store.SweepActive || !coordinator.Standing && d.Coordinator != coordinator.ID
	})
	for _, d := range demands {
		work.Sweeps += fmt.Sprintln(d.Key, d.Revision, d.Edits)
		if work.Ready += d.Ready; d.Drawing {
			work.Ready += o.SlurmJobs
		}
	}
	work.Workers = map[string]slurm.Worker{}
	for _, w := range workers {
		job := slurm.Worker{Busy: slices.ContainsFunc(attempts, func(a store.Attempt) bool { return a.Worker == w.Name })}
		for _, d := range demands {
			if job.Refusal = w.Refusals[d.Name]; job.Refusal == "" {
				break
			}
		}
		if w.Job != "" {
			work.Workers[w.Job] = job
		}
	}
	return work, errors.Join(ownerErr, demandsErr, workersErr, err)
}

// failure is why a cluster has gone. stop does not repeat it.
func (w *ownWorker) failure() (err error) {
	err, w.err = w.err, nil
	return err
}

// stopAll has them hand their trials back side by side.
func stopAll(workers ...*ownWorker) (err error) {
	for _, w := range workers {
		if w != nil {
			w.drain()
		}
	}
	for _, w := range workers {
		err = errors.Join(err, w.stop())
	}
	return err
}
