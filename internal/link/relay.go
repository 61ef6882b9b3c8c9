package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ablate/internal/protocol"
	"ablate/internal/wait"
)

// fetch asks for a piece of an answer. It may be repeated, and the first one starts the work.
type fetch struct {
	ID     string
	Method string // "" once the work is known to have started
	Offset int
	Wait   time.Duration // for the work to end
	Cancel bool
}

type piece struct {
	Bytes []byte
	Last  bool
}

const (
	pieceSize      = 1 << 20         // in base64, under Temporal's limit of 2 MiB for a payload
	abandonedAfter = 2 * time.Minute // how long either side waits for the other
)

// Caller relays calls through Temporal, to the coordinator of its namespace. That works in the background, and the caller
// fetches the answer in pieces. A worker repeats its own calls, so those are made once, and last until their deadline.
func Caller(temporalClient client.Client) Call {
	return func(ctx context.Context, method string, request []byte) (answer []byte, err error) {
		next := fetch{ID: rand.Text(), Method: method}
		for heard := time.Now(); ; {
			limit := protocol.CallLimit
			if deadline, ok := ctx.Deadline(); ok && ForWorkers(method) {
				limit = min(time.Until(deadline), time.Minute)
			}
			next.Wait = limit * 4 / 5
			got, err := call[piece](ctx, temporalClient, limit, "Call", next, request)
			switch {
			case err != nil && ForWorkers(method):
				return nil, err
			case ctx.Err() != nil:
				_, _ = call[piece](context.Background(), temporalClient, 2*time.Second, "Call", fetch{ID: next.ID, Cancel: true}, []byte{}) // else it is abandoned
				return nil, ctx.Err()
			case err != nil && (errors.As(err, new(Refusal)) || time.Since(heard) > abandonedAfter):
				return nil, fmt.Errorf("passing the command to the coordinator: %w", err)
			case err != nil:
				wait.Sleep(ctx, time.Second, nil)
				continue
			}
			if answer = append(answer, got.Bytes...); got.Last {
				return answer, nil
			}
			next, request, heard = fetch{ID: next.ID, Offset: len(answer)}, []byte{}, time.Now()
		}
	}
}

type relayedKey struct{}

// Relayed reports whether the call that is being answered came through Temporal, where each one costs.
func Relayed(ctx context.Context) bool { return ctx.Value(relayedKey{}) != nil }

type job struct {
	cancel context.CancelFunc
	forget *time.Timer
	done   chan struct{} // closed once answer and err are set
	answer []byte
	err    error
}

// AnswerCaller makes a worker on Queue pass a Caller's calls to handle. They are cancelled when ctx ends, and join running.
func AnswerCaller(ctx context.Context, w worker.ActivityRegistry, running *sync.WaitGroup, handle Call) {
	var mu sync.Mutex
	jobs := map[string]*job{}
	find := func(f fetch, request []byte) *job {
		mu.Lock()
		defer mu.Unlock()
		if jobs[f.ID] == nil && f.Method != "" && ctx.Err() == nil {
			ctx, cancel := context.WithCancel(context.WithValue(ctx, relayedKey{}, true))
			j := &job{cancel: cancel, done: make(chan struct{})}
			jobs[f.ID], j.forget = j, time.AfterFunc(abandonedAfter, func() {
				cancel()
				mu.Lock()
				defer mu.Unlock()
				delete(jobs, f.ID)
			})
			running.Go(func() {
				defer close(j.done)
				j.answer, j.err = handle(ctx, f.Method, request)
			})
		}
		return jobs[f.ID]
	}
	w.RegisterActivityWithOptions(func(_ context.Context, f fetch, request []byte) (piece, error) {
		j := find(f, request)
		if j == nil {
			return piece{}, errors.New("it has restarted since the command began; any sweep goes on")
		}
		if j.forget.Reset(abandonedAfter); f.Cancel {
			j.cancel()
			return piece{}, nil
		}
		select {
		case <-j.done:
		case <-time.After(f.Wait):
			return piece{}, nil
		}
		next, err := pieceOf(j.answer, f.Offset)
		if next.Last {
			j.forget.Reset(2 * protocol.CallLimit) // enough for the caller to ask again, should this reply be lost
		}
		return next, cmp.Or(j.err, err)
	}, activity.RegisterOptions{Name: "Call"})
	// This is the first call of a worker of 0.2.0, which then says that it is of another release.
	answer(w, "Announce", func(context.Context, struct{}) (protocol.WorkList, error) {
		return protocol.WorkList{Protocol: protocol.Version}, nil
	})
}

func pieceOf(whole []byte, offset int) (piece, error) {
	if offset < 0 || offset > len(whole) {
		return piece{}, errors.New("no such piece of the answer")
	}
	end := min(offset+pieceSize, len(whole))
	return piece{whole[offset:end], end == len(whole)}, nil
}
