package activities

import (
	"context"
	"errors"

	"ablate/activities/foreground"
	"ablate/activities/supervisor"
	"ablate/internal/checkpoints"
	"ablate/internal/protocol"
	"ablate/sweeps/kept"
	"ablate/sweeps/snapshot"
)

// Try runs one trial on this process's terminal, in a temporary folder, and returns its exit status. It stores nothing.
// code is nil for a sweep without a snapshot.
func (r *Runner) Try(ctx context.Context, definition protocol.Definition, code *snapshot.Snapshot, assignment protocol.Assignment) (status int, err error) {
	k, err := r.supervisors.take()
	if err != nil {
		return 0, err
	}
	defer k.Close() // which removes all that the trial wrote
	r.Local, r.Scheduler, definition.Home = true, forgetful{code: code}, k.Scratch
	store, err := checkpoints.Open(ctx, k.Scratch)
	if err != nil {
		return 0, err
	}
	s, err := r.Accept(ctx, protocol.ActiveSweep{}, definition, store)
	if err != nil {
		return 0, err
	}
	reservation, err := r.Slots.Take(ctx, "", s.definition.Need)
	if err != nil {
		return 0, err
	}
	defer reservation.Release()
	s.execute = func(a *attempt) protocol.End {
		var program supervisor.Program
		var output string
		if program, err = a.launch(); err == nil {
			status, output, err = foreground.Run(program)
		}
		if err != nil || status != 0 {
			return protocol.End{Outcome: protocol.Failed, Error: output}
		}
		return protocol.End{Outcome: protocol.Done}
	}
	assignment.Attempt, assignment.Folder = 1, assignment.Trial
	if end := newAttempt(s, assignment, reservation, k).runWithFiles(); end.Outcome != protocol.Done && status == 0 && err == nil {
		err = errors.New(end.Error)
	}
	var written []string
	for _, file := range kept.List(kept.Dir(k.Scratch, assignment.Folder)) {
		written = append(written, file.Name)
	}
	if written != nil {
		r.Notify("The trial wrote " + snapshot.Some(written) + "; `try` keeps no file")
	}
	return status, err
}

// forgetful is the scheduler of a trial that is only tried.
type forgetful struct {
	protocol.Scheduler
	code *snapshot.Snapshot
}

func (f forgetful) Code(_ context.Context, hashes []string) (map[string][]byte, error) {
	batch, _ := f.code.Batch(hashes) // what has been edited since is missing, which ends the try
	return batch, nil
}

func (forgetful) Keep(context.Context, protocol.Files) error { return nil }
