package activities

import (
	"context"
	"errors"

	"ablate/activities/folder"
	"ablate/activities/foreground"
	"ablate/activities/keeper"
	"ablate/activities/ledger"
	"ablate/internal/checkpoints"
	"ablate/sweeps/command/snapshot"
)

// Try runs one trial on this process's terminal, in a temporary folder, and returns its exit status. It stores nothing.
func (r *Runner) Try(ctx context.Context, definition ledger.Definition, assignment ledger.Assignment) (status int, err error) {
	k, err := r.keepers.take()
	if err != nil {
		return 0, err
	}
	defer k.Close() // which removes all that the trial wrote
	r.Local, r.Ledger, definition.Home = true, forgetful{}, k.Scratch
	store, err := checkpoints.Open(ctx, k.Scratch)
	if err != nil {
		return 0, err
	}
	s, err := r.Accept(ctx, ledger.Offer{}, definition, store)
	if err != nil {
		return 0, err
	}
	lease, err := r.Slots.Take(ctx, "", s.definition.GPUs)
	if err != nil {
		return 0, err
	}
	defer lease.Release()
	s.execute = func(a *attempt) ledger.End {
		var program keeper.Program
		var output string
		if program, err = a.launch(); err == nil {
			status, output, err = foreground.Run(program)
		}
		if err != nil || status != 0 {
			return ledger.End{Outcome: ledger.Failed, Error: output}
		}
		return ledger.End{Outcome: ledger.Done}
	}
	assignment.Attempt, assignment.Folder = 1, assignment.Trial
	if end := s.program.run(newAttempt(s, assignment, lease, k)); end.Outcome != ledger.Done && status == 0 && err == nil {
		err = errors.New(end.Error)
	}
	var written []string
	for _, file := range folder.List(k.Scratch, assignment.Folder) {
		written = append(written, file.Name)
	}
	if written != nil {
		r.Notify("The trial wrote " + snapshot.Some(written) + "; `try` keeps no file")
	}
	return status, err
}

// forgetful is the ledger of a trial that is only tried.
type forgetful struct{ ledger.Ledger }

func (forgetful) Keep(context.Context, ledger.Files) error { return nil }
