package link

import (
	"context"
	"errors"
	"math"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"ablate/internal/protocol"
)

// echo answers a batch with its trial's name, or fails if that is "bad".
type echo struct{ protocol.Scheduler }

func (echo) Commit(_ context.Context, batch protocol.Batch) (protocol.Verdict, error) {
	if batch.Trial == "bad" || !math.IsNaN(float64(batch.Points[0].Value)) {
		return "", errors.New("refused")
	}
	return protocol.Verdict(batch.Trial), nil
}

func TestBatchesShareCallsOfLimitedSizeAndGetTheirOwnAnswers(t *testing.T) {
	const attempts = 40
	var calls atomic.Int32
	scheduler, answer := new(Scheduler), Answer(echo{}, nil)
	server := httptest.NewServer(Handler(func(ctx context.Context, method string, request []byte) ([]byte, error) {
		if calls.Add(1); len(request) > 2<<20 {
			t.Errorf("a call of %d bytes", len(request))
		}
		return answer(ctx, method, request)
	}))
	defer server.Close()
	scheduler.Call, scheduler.commits.sending = Direct(server.Client(), server.URL), true // as if a call were on its way
	var all sync.WaitGroup
	for i := range attempts {
		all.Go(func() {
			trial := map[bool]string{true: "bad", false: string(rune('A' + i))}[i == 7]
			verdict, err := scheduler.Commit(t.Context(), protocol.Batch{
				Trial: trial, Points: []protocol.Reading{{Value: protocol.Float(math.NaN())}}, Log: make([]byte, 100<<10),
			})
			if (err != nil) != (trial == "bad") || err == nil && string(verdict) != trial {
				t.Errorf("%s got %q, %v", trial, verdict, err)
			}
		})
	}
	for waiting := 0; waiting < attempts; {
		scheduler.commits.mu.Lock()
		waiting = len(scheduler.commits.waiting)
		scheduler.commits.mu.Unlock()
	}
	scheduler.commits.send(scheduler, "Commit")
	if all.Wait(); calls.Load() != 4 {
		t.Errorf("%d calls", calls.Load())
	}
}
