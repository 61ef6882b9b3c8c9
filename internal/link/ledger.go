package link

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ablate/activities/ledger"
)

// Ledger is the coordinator as a worker in another process sees it.
type Ledger struct{ Temporal client.Client }

// Announce implements ledger.Ledger.
func (l Ledger) Announce(ctx context.Context, w ledger.Worker) (ledger.Board, error) {
	return call[ledger.Board](ctx, l.Temporal, "Announce", w)
}

// Claim implements ledger.Ledger.
func (l Ledger) Claim(ctx context.Context, claim ledger.Claim) (ledger.Assignment, error) {
	return call[ledger.Assignment](ctx, l.Temporal, "Claim", claim)
}

// Commit implements ledger.Ledger.
func (l Ledger) Commit(ctx context.Context, batch ledger.Batch) (ledger.Verdict, error) {
	return call[ledger.Verdict](ctx, l.Temporal, "Commit", batch)
}

// Keep implements ledger.Ledger.
func (l Ledger) Keep(ctx context.Context, files ledger.Files) error {
	_, err := call[struct{}](ctx, l.Temporal, "Keep", files)
	return err
}

// pieceSize keeps a piece, in base64, under Temporal's limit of 2 MiB for a payload.
const pieceSize = 1 << 20

type pieceRequest struct {
	Offer  ledger.Offer
	Offset int
}

type piece struct {
	Bytes []byte
	Last  bool
}

// Define implements ledger.Ledger. A definition lists every data file, or holds the code, so it comes in pieces.
func (l Ledger) Define(ctx context.Context, offer ledger.Offer) (definition ledger.Definition, err error) {
	var encoded []byte
	for next := (piece{}); !next.Last; encoded = append(encoded, next.Bytes...) {
		if next, err = call[piece](ctx, l.Temporal, "Define", pieceRequest{offer, len(encoded)}); err != nil {
			return definition, err
		}
	}
	err = json.Unmarshal(encoded, &definition)
	return definition, err
}

// AnswerLedger makes a worker on Queue pass the calls of a Ledger to the real one.
func AnswerLedger(w worker.ActivityRegistry, local ledger.Ledger) {
	answer(w, "Announce", local.Announce)
	answer(w, "Claim", local.Claim)
	answer(w, "Commit", local.Commit)
	answer(w, "Keep", func(ctx context.Context, files ledger.Files) (struct{}, error) {
		return struct{}{}, local.Keep(ctx, files)
	})

	var mu sync.Mutex
	var offer ledger.Offer // the last one asked about
	var encoded []byte
	answer(w, "Define", func(ctx context.Context, request pieceRequest) (piece, error) {
		mu.Lock()
		defer mu.Unlock()
		if request.Offer != offer {
			definition, err := local.Define(ctx, request.Offer)
			if err != nil {
				return piece{}, err
			}
			fresh, err := json.Marshal(definition)
			if err != nil {
				return piece{}, err
			}
			offer, encoded = request.Offer, fresh
		}
		if request.Offset < 0 || request.Offset > len(encoded) {
			return piece{}, errors.New("no such piece of the definition")
		}
		end := min(request.Offset+pieceSize, len(encoded))
		return piece{encoded[request.Offset:end], end == len(encoded)}, nil
	})
}
