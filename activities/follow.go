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
					c.sweep.sharing.host(c.sweep.wanted, &result)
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
)

// sharing is the activity that is being shared, if any.
type sharing struct {
	mu     sync.Mutex
	result *protocol.Result
}

func (s *sharing) host(ctx context.Context, result *protocol.Result) {
	if s.swap(nil, result) {
		wait.Sleep(ctx, shareFor, nil)
		s.swap(result, nil)
	}
}

func (s *sharing) swap(from, to *protocol.Result) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.result != from {
		return false
	}
	s.result = to
	return true
}

func (s *sharing) open() bool { return !s.swap(nil, nil) }

// add counts a trial that has shared the activity. The first few that failed are listed.
func (s *sharing) add(other protocol.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.result == nil {
		return
	}
	if s.result.Shared++; other.Outcome != protocol.Done && len(s.result.Unfinished) < 20 {
		s.result.Unfinished = append(s.result.Unfinished, other)
	}
}
