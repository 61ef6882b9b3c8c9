package activities

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"ablate/internal/protocol"
	"ablate/internal/wait"
)

// claimed is where an attempt and its activity meet. Temporal may lose that and send another, while the attempt goes on.
type claimed struct {
	sweep   *SweepRunner
	arrived chan struct{} // gets a value when an activity does
	ended   chan struct{}
	probe   chan struct{} // has the attempt ask for its verdict now

	mu     sync.Mutex
	result protocol.Result // so far
}

// note keeps what a committed batch says of the trial.
func (c *claimed) note(batch protocol.Batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, metric := &c.result, c.sweep.definition.Metric
	r.Trial, r.Step = batch.Trial, batch.Step
	for _, point := range batch.Points {
		if point.Name == metric || metric == "" && (r.Metric == "" || r.Metric == point.Name) {
			r.Metric, r.Value = point.Name, point.Value
		}
	}
	if batch.End != nil {
		r.Outcome, r.Cause = batch.End.Outcome, batch.End.Error
	}
}

func (c *claimed) soFar() protocol.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.result
}

// Probe has each attempt ask the scheduler now whether to go on.
func (r *Runner) Probe() {
	for _, c := range r.claims.Range {
		wait.Wake(c.(*claimed).probe)
	}
}

// RunTrial is the activity. It lets the attempt start, heartbeats its step and metric, and ends with its result or its cause.
func (r *Runner) RunTrial(ctx context.Context, trial protocol.Trial) (protocol.Result, error) {
	found, ok := r.claims.Load(trial.Claim)
	if !ok {
		return protocol.Result{}, errors.New("this worker does not hold that attempt")
	}
	c, began := found.(*claimed), time.Now()
	wait.Wake(c.arrived)
	for beat := time.After(10 * time.Second); ; {
		select {
		case <-ctx.Done():
			return protocol.Result{}, context.Cause(ctx)
		case <-beat:
			activity.RecordHeartbeat(ctx, c.soFar())
			beat = time.After(protocol.Heartbeat)
		case <-c.ended:
			result := c.soFar()
			switch result.Outcome {
			case protocol.Done, protocol.Stopped, protocol.HandedBack:
				if time.Since(began) < veryShort && result.Outcome == protocol.Done {
					result = c.sweep.share(result)
				}
				return result, nil
			case "":
				result.Outcome, result.Cause = protocol.Lost, "its worker left while the coordinator was away"
			}
			return protocol.Result{}, temporal.NewNonRetryableApplicationError(result.Cause, string(result.Outcome), nil, result)
		}
	}
}

// An activity costs Temporal several times what a trivial trial costs in all. So after a very short
// trial, its activity stays for a while, and the sweep's next trials on this worker share it.
const (
	veryShort = 250 * time.Millisecond
	shareFor  = 2 * time.Second
	// stragglerLimit is how long it then waits for those that still run. By then they have activities of their own.
	stragglerLimit = 2500 * time.Millisecond
)

// sharing is an activity that very short trials share.
type sharing struct {
	running sync.RWMutex // each of them holds it for reading

	mu     sync.Mutex
	result protocol.Result
}

// share keeps the calling activity open for others, unless another is, and gives its result with theirs.
func (s *SweepRunner) share(own protocol.Result) protocol.Result {
	shared := &sharing{result: own}
	if !s.sharing.CompareAndSwap(nil, shared) {
		return own
	}
	wait.Sleep(s.wanted, shareFor, nil)
	s.sharing.Store(nil)
	ended := make(chan struct{})
	go func() {
		shared.running.Lock()
		close(ended)
	}()
	wait.Sleep(context.Background(), stragglerLimit, ended)
	shared.mu.Lock()
	defer shared.mu.Unlock()
	return shared.result
}

// enter gives the activity that a trial may share, or nil.
func (s *SweepRunner) enter() *sharing {
	if shared := s.sharing.Load(); shared != nil && shared.running.TryRLock() {
		return shared
	}
	return nil
}

// leave counts the trial, if there was one. The first few that failed are listed.
func (s *sharing) leave(other protocol.Result) {
	defer s.running.RUnlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	if other.Trial == "" {
		return
	}
	if s.result.Shared++; other.Outcome != protocol.Done && len(s.result.Unfinished) < 20 {
		s.result.Unfinished = append(s.result.Unfinished, other)
	}
}
