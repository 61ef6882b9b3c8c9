package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ablate/internal/protocol"
	"ablate/internal/wait"
)

// Call carries one call of the control API. Here that is done through Temporal, where a call may last at most
// protocol.CallLimit and hold 2 MiB. So the coordinator works in the background, and the caller fetches the answer in pieces.
type Call func(ctx context.Context, method string, request []byte) (answer []byte, err error)

// fetch asks for a piece of an answer. It may be repeated, and the first one starts the work.
type fetch struct {
	ID      string
	Method  string // "" once the work is known to have started
	Request []byte
	Offset  int
	Cancel  bool
}

// abandonedAfter is how long either side waits for the other.
const abandonedAfter = 2 * time.Minute

// Caller calls the coordinator of a Temporal namespace.
func Caller(temporalClient client.Client) Call {
	return func(ctx context.Context, method string, request []byte) (answer []byte, err error) {
		next := fetch{ID: rand.Text(), Method: method, Request: request}
		for heard := time.Now(); ; {
			got, err := call[piece](ctx, temporalClient, "Control", next)
			switch {
			case ctx.Err() != nil:
				brief, cancel := context.WithTimeout(context.Background(), 2*time.Second)
				defer cancel()
				_, _ = call[piece](brief, temporalClient, "Control", fetch{ID: next.ID, Cancel: true}) // else it is abandoned
				return nil, ctx.Err()
			case err != nil && (errors.As(err, new(refusal)) || time.Since(heard) > abandonedAfter):
				return nil, fmt.Errorf("passing the command to the coordinator: %w", err)
			case err != nil:
				wait.Sleep(ctx, time.Second, nil)
				continue
			}
			if answer = append(answer, got.Bytes...); got.Last {
				return answer, nil
			}
			next, heard = fetch{ID: next.ID, Offset: len(answer)}, time.Now()
		}
	}
}

type job struct {
	cancel context.CancelFunc
	forget *time.Timer
	done   chan struct{} // closed once answer and err are set
	answer []byte
	err    error
}

// AnswerControl makes a worker on Queue pass a Caller's calls to handle. They are cancelled when ctx ends, and join running.
func AnswerControl(ctx context.Context, w worker.ActivityRegistry, running *sync.WaitGroup, handle Call) {
	var mu sync.Mutex
	jobs := map[string]*job{}
	find := func(f fetch) *job {
		mu.Lock()
		defer mu.Unlock()
		if jobs[f.ID] == nil && f.Method != "" && ctx.Err() == nil {
			ctx, cancel := context.WithCancel(ctx)
			j := &job{cancel: cancel, done: make(chan struct{})}
			jobs[f.ID], j.forget = j, time.AfterFunc(abandonedAfter, func() {
				cancel()
				mu.Lock()
				defer mu.Unlock()
				delete(jobs, f.ID)
			})
			running.Go(func() {
				defer close(j.done)
				j.answer, j.err = handle(ctx, f.Method, f.Request)
			})
		}
		return jobs[f.ID]
	}
	answer(w, "Control", func(_ context.Context, f fetch) (piece, error) {
		j := find(f)
		if j == nil {
			return piece{}, errors.New("it has restarted since the command began; any sweep goes on")
		}
		if j.forget.Reset(abandonedAfter); f.Cancel {
			j.cancel()
			return piece{}, nil
		}
		select {
		case <-j.done:
		case <-time.After(time.Second):
			return piece{}, nil
		}
		next, err := pieceOf(j.answer, f.Offset)
		if next.Last {
			j.forget.Reset(2 * protocol.CallLimit) // enough for the caller to ask again, should this reply be lost
		}
		return next, cmp.Or(j.err, err)
	})
}
