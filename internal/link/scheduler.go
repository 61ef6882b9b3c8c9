package link

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ablate/internal/protocol"
)

// Scheduler is the coordinator as a worker in another process sees it.
type Scheduler struct{ Temporal client.Client }

// Announce implements protocol.Scheduler.
func (l Scheduler) Announce(ctx context.Context, w protocol.Worker) (protocol.WorkList, error) {
	return call[protocol.WorkList](ctx, l.Temporal, "Announce", w)
}

// Claim implements protocol.Scheduler.
func (l Scheduler) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	return call[protocol.Assignment](ctx, l.Temporal, "Claim", claim)
}

// Commit implements protocol.Scheduler.
func (l Scheduler) Commit(ctx context.Context, batch protocol.Batch) (protocol.Verdict, error) {
	return call[protocol.Verdict](ctx, l.Temporal, "Commit", batch)
}

// Keep implements protocol.Scheduler.
func (l Scheduler) Keep(ctx context.Context, files protocol.Files) error {
	_, err := call[struct{}](ctx, l.Temporal, "Keep", files)
	return err
}

// pieceSize keeps a piece, in base64, under Temporal's limit of 2 MiB for a payload.
const pieceSize = 1 << 20

type pieceRequest struct {
	Sweep  protocol.ActiveSweep
	Offset int
}

type piece struct {
	Bytes []byte
	Last  bool
}

func pieceOf(whole []byte, offset int) (piece, error) {
	if offset < 0 || offset > len(whole) {
		return piece{}, errors.New("no such piece of the answer")
	}
	end := min(offset+pieceSize, len(whole))
	return piece{whole[offset:end], end == len(whole)}, nil
}

// Define implements protocol.Scheduler. A definition lists every data file, or holds the code, so it comes in pieces.
func (l Scheduler) Define(ctx context.Context, active protocol.ActiveSweep) (definition protocol.Definition, err error) {
	var encoded []byte
	for next := (piece{}); !next.Last; encoded = append(encoded, next.Bytes...) {
		if next, err = call[piece](ctx, l.Temporal, "Define", pieceRequest{active, len(encoded)}); err != nil {
			return definition, err
		}
	}
	err = json.Unmarshal(encoded, &definition)
	return definition, err
}

// AnswerScheduler makes a worker on Queue pass the calls of a Scheduler to the real one.
func AnswerScheduler(w worker.ActivityRegistry, local protocol.Scheduler) {
	answer(w, "Announce", local.Announce)
	answer(w, "Claim", local.Claim)
	answer(w, "Commit", local.Commit)
	answer(w, "Keep", func(ctx context.Context, files protocol.Files) (struct{}, error) {
		return struct{}{}, local.Keep(ctx, files)
	})

	var mu sync.Mutex
	var active protocol.ActiveSweep // the last one asked about
	var encoded []byte
	answer(w, "Define", func(ctx context.Context, request pieceRequest) (piece, error) {
		mu.Lock()
		defer mu.Unlock()
		if request.Sweep != active {
			definition, err := local.Define(ctx, request.Sweep)
			if err != nil {
				return piece{}, err
			}
			fresh, err := json.Marshal(definition)
			if err != nil {
				return piece{}, err
			}
			active, encoded = request.Sweep, fresh
		}
		return pieceOf(encoded, request.Offset)
	})
}
