package activities

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"ablate/activities/report"
	"ablate/activities/supervisor"
	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/internal/slots"
)

// Sweep is a sweep whose trials this worker can run.
type Sweep struct {
	runner      *Runner
	offered     context.Context
	offer       protocol.Offer
	definition  protocol.Definition
	checkpoints *checkpoints.Store
	program     program
	execute     func(*attempt) protocol.End // runs the program's process
	dir         string                      // a command's working directory
	patterns    report.Patterns             // pick metrics from ordinary output
}

// program is what differs between the built-in trainer and a user's command.
type program interface {
	device(*slots.Reservation) string
	// run executes the attempt, within whatever the program needs around it.
	run(a *attempt) protocol.End
	// launch adds what is its own to the variables that every trial gets.
	launch(a *attempt, variables map[string]string) (supervisor.Program, error)
}

// Accept checks that this worker can run a sweep's trials; the error says why not. The sweep takes no more
// of them once ctx ends.
func (r *Runner) Accept(ctx context.Context, offer protocol.Offer, definition protocol.Definition, store *checkpoints.Store) (*Sweep, error) {
	if definition.GPUOnly {
		definition.GPUs = max(definition.GPUs, 1)
	}
	s := &Sweep{runner: r, offered: ctx, offer: offer, definition: definition, checkpoints: store, execute: (*attempt).execute}
	if s.Capacity() == 0 {
		return nil, fmt.Errorf("a trial needs %d GPU(s), and this worker's slots are on %s", definition.GPUs, strings.Join(slices.Compact(r.Slots.Devices()), ", "))
	}
	if err := unix.Access(os.TempDir(), unix.W_OK); err != nil {
		return nil, fmt.Errorf("trials need scratch folders in %s: %w; set TMPDIR to another folder", os.TempDir(), err)
	}
	err := store.Reach(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w; a worker on another host needs a shared folder or an s3:// URL", err)
	}
	if definition.Command == nil {
		s.program, err = acceptTrainer(ctx, r, definition)
		return s, err
	}
	if s.patterns, err = report.Compile(definition.Command.Patterns); err == nil {
		s.program, err = acceptCommand(ctx, r, definition)
	}
	return s, err
}

// Capacity is how many of the sweep's trials fit on this worker at once.
func (s *Sweep) Capacity() int { return s.runner.Slots.Capacity(s.definition.GPUs) }

// launch describes the attempt's process.
func (a *attempt) launch() (supervisor.Program, error) {
	variables := map[string]string{
		"ABLATE_PARAMS":         string(a.Params),
		"ABLATE_TRIAL":          a.Trial,
		"ABLATE_SEED":           strconv.FormatInt(a.Seed, 10),
		"ABLATE_THREADS":        strconv.Itoa(a.threads),
		"ABLATE_CHECKPOINT_DIR": a.scratch.checkpoint(),
		"ABLATE_MEDIA_DIR":      a.scratch.media(),
	}
	p, err := a.sweep.program.launch(a, variables)
	// The worker's key to Temporal is none of a trial's business, and trials' logs are shared.
	p.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, replaced := variables[name]
		return replaced || strings.HasPrefix(name, "TEMPORAL_")
	})
	for name, value := range variables {
		p.Env = append(p.Env, name+"="+value)
	}
	return p, err
}
