package control

import (
	"context"
	"fmt"
	"io"
	"time"

	"ablate/internal/disk"
	"ablate/internal/planning"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/plan"
)

// Request names a sweep, and the user's changes to it.
type Request struct {
	plan.Request
	Hash string // of a remote caller's sweep file, which must be the same on the coordinator's host
}

// PlanRequest is the arguments of `ablate plan`.
type PlanRequest struct {
	Request
	Format tabular.Format
	Source bool // print the sweep file instead
}

// SubmitRequest is the arguments of `ablate run`. See Submission.
type SubmitRequest struct {
	Request
	Replace, Rerun, Keep bool
	CodeOf               string
	CheckpointEvery      time.Duration
}

// Submitted is a sweep as Submit stored it.
type Submitted struct {
	Name       string
	Definition []byte
}

// Prepare plans a request, and prints the plan's notices. To rerun a sweep is to plan it as if it had no trials yet.
func (l *Local) Prepare(ctx context.Context, r Request, rerun bool) (*plan.Plan, error) {
	r.Home = string(l.Home)
	if r.Hash != "" {
		path := disk.From(r.Dir, r.Sweep)
		if hash, _ := disk.Hash(path); hash != r.Hash { // one that cannot be read differs too
			return nil, fmt.Errorf("passing the command to the coordinator: its host does not have this %s at %s; copy it there, beside its code and data", r.Sweep, path)
		}
	}
	sources := planning.Sources(ctx, l.Workloads, l.Home, l.Notices)
	if lookUp := sources.Stored; rerun {
		sources.Stored = func(name string) (*sweeps.Stored, error) {
			stored, err := lookUp(name)
			if stored != nil && len(stored.Data) == 0 {
				stored.Trials = nil
			}
			return stored, err
		}
	}
	plan, err := plan.Prepare(ctx, r.Request, sources)
	if err == nil {
		planning.Notify(l.Notices, plan.Notices...)
	}
	return plan, err
}

// Plan implements API.
func (l *Local) Plan(ctx context.Context, r PlanRequest) error {
	plan, err := l.Prepare(ctx, r.Request, false)
	if err != nil {
		return err
	}
	if r.Source {
		_, err := io.WriteString(l.Out, plan.Sweep.Source.Text)
		return err
	}
	listing, err := planning.List(ctx, l.Home, plan)
	if err != nil {
		return err
	}
	if refusal := listing.Refusal(); refusal != nil {
		_, _ = fmt.Fprintln(l.Notices, "`run` would refuse:", refusal) // a lost notice is no reason to stop
	}
	var totals []string
	if !r.Format.ForPrograms() {
		if totals, err = listing.Totals(); err != nil {
			return err
		}
	}
	return listing.Write(l.Out, r.Format, totals...)
}

// Submit implements API. Bad input leaves no new home behind.
func (l *Local) Submit(ctx context.Context, r SubmitRequest) (Submitted, error) {
	plan, err := l.Prepare(ctx, r.Request, r.Rerun)
	if err == nil {
		err = plan.Sweep.Setup.Runnable()
	}
	if err == nil {
		err = l.Create()
	}
	if err != nil {
		return Submitted{}, err
	}
	row, err := Submit(ctx, l.DB, Submission{
		Plan: plan, Workloads: l.Workloads, Notify: l.notify,
		Replace: r.Replace, Rerun: r.Rerun, Keep: r.Keep, CodeOf: r.CodeOf, CheckpointEvery: r.CheckpointEvery,
	})
	return Submitted{row.Name, plan.Sweep.Definition()}, err
}
