package activities

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"ablate/activities/report"
	"ablate/activities/supervisor"
	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/slots"
	"ablate/sweeps"
)

// SweepRunner runs the trials of one sweep on this worker.
type SweepRunner struct {
	runner      *Runner
	wanted      context.Context // ends when the worker is to take no more trials of the sweep
	active      protocol.ActiveSweep
	definition  protocol.Definition
	checkpoints *checkpoints.Store
	executor    sweeps.Executor
	traits      sweeps.Traits
	patterns    report.Patterns
	base        string                  // the folder under which trials' files are kept
	inHome      bool                    // that is the coordinator's home, so they need no copying
	sharing     atomic.Pointer[sharing] // nil while no activity is open to further trials

	execute func(*attempt) protocol.End // runs the program; Try does so in the foreground
}

// fetcher is the scheduler of a worker that has joined by a code. See sweeps.Host.
type fetcher interface {
	Fetch(ctx context.Context, sweep protocol.ActiveSweep, sizes map[string]int64) (dir string, err error)
}

// Accept checks that this worker can run a sweep's trials; the error says why not. The sweep takes no more
// of them once ctx ends.
func (r *Runner) Accept(ctx context.Context, active protocol.ActiveSweep, definition protocol.Definition, store *checkpoints.Store) (*SweepRunner, error) {
	if definition.GPUOnly {
		definition.GPUs = max(definition.GPUs, 1)
	}
	s := &SweepRunner{runner: r, wanted: ctx, active: active, definition: definition, checkpoints: store, execute: (*attempt).execute}
	if err := r.Slots.Check(definition.Need); err != nil {
		return nil, err
	}
	if err := unix.Access(os.TempDir(), unix.W_OK); err != nil {
		return nil, fmt.Errorf("trials need scratch folders in %s: %w; set TMPDIR to another folder", os.TempDir(), err)
	}
	err := store.Reach(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; a worker on another host needs a shared folder or an s3:// URL", err)
	}
	workload := r.Workloads.Named(definition.Workload)
	if workload == nil {
		return nil, fmt.Errorf("this worker has no workload %q; run the same ablate everywhere", definition.Workload)
	}
	s.base, s.inHome = r.Cache, r.Local || r.SeesHome != nil && r.SeesHome(definition.Home, definition.Mark)
	if s.inHome {
		s.base = definition.Home
	}
	host := sweeps.Host{Local: r.Local, CheckedGPUs: r.CheckedGPUs, DataRoot: r.DataRoot, Cache: r.Cache, Base: s.base, Notify: r.Notify}
	host.Environment, host.AtExit = environment(nil), func(do func()) { r.closeAfter(context.Background(), do) }
	host.Code = r.code
	if joined, ok := r.Scheduler.(fetcher); ok {
		host.Fetch = func(ctx context.Context, sizes map[string]int64) (string, error) {
			return joined.Fetch(ctx, active, sizes)
		}
	}
	if s.executor, err = workload.Prepare(ctx, definition.Spec, host); err != nil {
		return nil, err
	}
	r.closeAfter(ctx, s.executor.Release)
	s.traits = s.executor.Traits()
	s.patterns, err = report.Compile(s.traits.Patterns)
	return s, err
}

// code waits for a coordinator that is away.
func (r *Runner) code(ctx context.Context, hashes []string) (contents map[string][]byte, err error) {
	err = r.persist(ctx, func() (err error) {
		call, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		contents, err = r.Scheduler.Code(call, hashes)
		return err
	})
	return contents, err
}

// device names what a trial in these slots runs on: cpu, or cuda:N,M.
func (s *SweepRunner) device(reservation *slots.Reservation) string {
	if s.traits.CPUOnly {
		return "cpu"
	}
	device := reservation.Slots[0].Device
	for _, slot := range reservation.Slots[1:] {
		device += "," + strings.TrimPrefix(slot.Device, "cuda:")
	}
	return device
}

// Capacity is how many of the sweep's trials fit on this worker at once.
func (s *SweepRunner) Capacity() int { return s.runner.Slots.Capacity(s.definition.Need) }

// launch describes the attempt's process.
func (a *attempt) launch() (supervisor.Program, error) {
	variables := map[string]string{
		"ABLATE_PARAMS":         string(a.Params),
		"ABLATE_TRIAL":          a.Trial,
		"ABLATE_SEED":           strconv.FormatInt(a.Seed, 10),
		"ABLATE_THREADS":        strconv.Itoa(a.threads),
		"ABLATE_CHECKPOINT_DIR": a.scratch.checkpoint(),
		"ABLATE_MEDIA_DIR":      a.scratch.media(),
		"ABLATE_LOGGED":         a.scratch.logged(),
		"ABLATE_METRIC":         a.sweep.definition.Metric,
		"ABLATE_COUNTS":         "",
	}
	if counts, _ := json.Marshal(a.counters.Counts); len(a.counters.Counts) > 0 && len(counts) < 64<<10 { // numbers always marshal
		variables["ABLATE_COUNTS"] = string(counts)
	}
	process, err := a.workspace.Process(sweeps.Attempt{
		Trial: sweeps.Trial{ID: a.Trial, Seed: a.Seed, Params: a.Params},
		Slots: a.reservation.Slots, Threads: a.threads, Scratch: string(a.scratch), Env: variables,
	})
	a.dir = process.Dir
	a.log.setSecrets(process.Secrets)
	return supervisor.Program{Path: process.Path, Args: process.Args, Dir: process.Dir, Env: environment(variables)}, err
}

// environment is the worker's own, with some variables set.
func environment(variables map[string]string) []string {
	// The worker's key to Temporal is none of a trial's business, and trials' logs are shared.
	all := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, replaced := variables[name]
		return replaced || strings.HasPrefix(name, "TEMPORAL_") || slots.RankVariable(name)
	})
	for name, value := range variables {
		all = append(all, name+"="+value)
	}
	return all
}
