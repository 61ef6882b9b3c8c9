package link

import (
	"context"
	"errors"
	"math"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"ablate/internal/protocol"
	"ablate/internal/wait"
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
	scheduler.Call, scheduler.bulk.sending = Direct(server.Client(), server.URL), true // as if a call were on its way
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
		scheduler.bulk.mu.Lock()
		waiting = len(scheduler.bulk.waiting)
		scheduler.bulk.mu.Unlock()
	}
	scheduler.bulk.send(scheduler, "Commit")
	if all.Wait(); calls.Load() != 4 {
		t.Errorf("%d calls", calls.Load())
	}
}

func TestOnASlowLineALargeBatchArrivesAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := Answer(echo{}, nil)
		scheduler := &Scheduler{Call: func(ctx context.Context, method string, request []byte) ([]byte, error) {
			if !wait.Sleep(ctx, time.Duration(len(request))*time.Second/64e3, nil) {
				return nil, ctx.Err()
			}
			return answer(ctx, method, request)
		}}
		commit := func(log int, within time.Duration) {
			began := time.Now()
			_, err := scheduler.Commit(t.Context(), protocol.Batch{Points: []protocol.Reading{{Value: protocol.Float(math.NaN())}}, Log: make([]byte, log)})
			if took := time.Since(began); err != nil || took > within {
				t.Errorf("%d bytes took %v of simulated time (%v)", log, took, err)
			}
		}
		var large sync.WaitGroup
		large.Go(func() { commit(1<<20, time.Minute) })
		time.Sleep(time.Second)
		commit(10, time.Second)
		large.Wait()
	})
}
