package coordinator

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/singleflight"

	"ablate/internal/checkpoints"
	"ablate/internal/files"
	"ablate/internal/protocol"
	"ablate/results/store"
)

// archiver is the scheduler of the workers in other processes. It sends on the files that an attempt left in the home.
type archiver struct {
	protocol.Scheduler
	c       *Coordinator
	packing singleflight.Group
}

// Keep may take longer than a call lasts. The work then goes on, and the next call waits for it.
func (a *archiver) Keep(ctx context.Context, f protocol.Files) error {
	if !f.FromHome {
		return a.Scheduler.Keep(ctx, f)
	}
	select {
	case result := <-a.packing.DoChan(f.Archive, func() (any, error) { return nil, a.archive(context.WithoutCancel(ctx), f) }):
		return result.Err
	case <-ctx.Done():
		return errors.New("the coordinator is still packing the trial's files")
	}
}

// archive does nothing unless the running attempt itself asks, for the first time.
func (a *archiver) archive(ctx context.Context, f protocol.Files) error {
	running, err := a.c.DB.RunningAttempts(ctx)
	if !slices.ContainsFunc(running, func(r store.Attempt) bool {
		return r.ID == f.Trial && r.Number == f.Attempt && f.Archive == checkpoints.FilesKey(r.ID, r.Number-1, r.Claim)
	}) {
		return err
	}
	if trial, err := a.c.DB.FindTrial(ctx, f.Trial); err != nil || trial.Archive != "" || f.Folder == "" || trial.Folder != f.Folder {
		return err
	}
	return files.Archive(ctx, a.c.Home, a.c.Workloads, a.c.checkpoints, f, func(f protocol.Files) error { return a.Scheduler.Keep(ctx, f) })
}
