// Package control is all that a user can ask of a home: to submit, steer and remove sweeps, and to read them.
//
// Local does that on the home's own host, by changing results.db, whether or not a coordinator is running.
// Remote asks a coordinator, whose Handler passes each call to a Local.
package control

import (
	"context"
	"errors"
	"fmt"
	"io"

	"ablate/internal/home"
	"ablate/internal/link"
	"ablate/internal/progress"
	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/kept"
)

// API prints listings and notices to the Streams that it was made with. Sweeps go by their stored names.
type API interface {
	// Plan lists a sweep's trials, and stores nothing.
	Plan(ctx context.Context, request PlanRequest) error
	// Submit stores a sweep and makes it active.
	Submit(ctx context.Context, request SubmitRequest) (Submitted, error)
	// Stored and AddCode let another machine submit its own files. Stored gives the zero value for an unknown name.
	// AddCode stores contents, and then says which of the wanted hashes it still lacks.
	Stored(ctx context.Context, name string) (sweeps.Stored, error)
	AddCode(ctx context.Context, contents [][]byte, wanted []string) (lacking []string, err error)
	// Assign has the coordinator that is running, if any, run a sweep.
	Assign(ctx context.Context, sweep int64) (Coordinator, error)
	Progress(ctx context.Context, query progress.Query) (progress.Update, error)
	// Outcome is the error, if any, with which to end the run of a sweep that has gone as far as it can.
	Outcome(ctx context.Context, sweep store.SweepRow) error
	Steer(ctx context.Context, request SteerRequest) error
	Remove(ctx context.Context, sweeps []string) error
	// Status covers all sweeps if none is named.
	Status(ctx context.Context, sweeps []string) (progress.Status, error)
	// Files lists what a trial wrote, and its checkpoints. CopyFile reads one of them, and CopyFiles puts all into a folder.
	Files(ctx context.Context, trial string) ([]kept.File, error)
	CopyFile(ctx context.Context, trial, name string, to io.Writer) error
	CopyFiles(ctx context.Context, trial, dir string) error
	// Ready fails unless a coordinator is ready.
	Ready(ctx context.Context) error

	// Reader is what tables, figures and logs are read from.
	Reader() (store.Reader, error)
	// HomePath is the home's path on its own host.
	HomePath() string
}

// Streams are where a command prints.
type Streams struct{ Out, Notices io.Writer }

// Coordinator is what any user may know of a home's coordinator. It is the zero value if none is running.
type Coordinator struct {
	ID          string
	PID         int
	Checkpoints string
}

// Open gives the API of a home. That is a Remote if an external Temporal server has a coordinator,
// and the home here either has no results or is held by another host. With an error it still gives the local one.
func Open(ctx context.Context, local *Local) (API, error) {
	options, external, err := link.External()
	if err != nil || !external {
		return local, nil // run and worker report bad settings; other commands need none
	}
	db, err := local.Home.ReadResults()
	if err == nil {
		return local, db.Close()
	}
	if _, elsewhere := errors.AsType[*home.ElsewhereError](err); !elsewhere && !errors.Is(err, store.ErrEmpty) {
		return local, nil
	}
	temporal, err := link.Open(options, io.Discard)
	if err != nil {
		return local, err
	}
	coordinator, found, err := link.Find(ctx, temporal, protocol.CallLimit)
	if found {
		return &Remote{Streams: local.Streams, Home: coordinator.Home, Call: link.Caller(temporal), Disconnect: temporal.Close}, nil
	}
	if temporal.Close(); err != nil {
		err = fmt.Errorf("looking for a coordinator through Temporal at %s: %w", options.HostPort, err)
	}
	return local, err
}
