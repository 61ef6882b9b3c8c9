package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"ablate/internal/protocol"
	"ablate/internal/wait"
	"ablate/results/store"
	"ablate/workflows"
)

// waitingClaim is a free slot, for which the sweep's workflow has yet to take a trial.
type waitingClaim struct {
	key   string
	start func() // gives the worker its answer
}

// turnLimit is how long a claim waits for the workflow. The worker then asks again.
const turnLimit = 4 * time.Second

// await has the workflow call start, and reports whether it did.
func (w *sweepWorkflow) await(ctx context.Context, key string, start func()) bool {
	done := make(chan struct{})
	mine := &waitingClaim{key, func() { defer close(done); start() }}
	w.mu.Lock()
	w.claims = append(w.claims, mine)
	w.mu.Unlock()
	wait.Wake(w.wake)
	wait.Sleep(ctx, turnLimit, done)
	w.mu.Lock()
	i := slices.Index(w.claims, mine)
	if i >= 0 {
		w.claims, w.signalled = slices.Delete(w.claims, i, i+1), false
	}
	w.mu.Unlock()
	if i < 0 {
		<-done
	}
	return i < 0
}

const (
	// shortTrial is the age at which a trial that shares another's activity gets its own.
	shortTrial = time.Second
	// mostParams is the size beyond which a trial's parameters are left out of Temporal's history.
	mostParams = 2 << 10
)

// wakeSoon has the workflow look again once the trials that are young now are no longer short.
func (w *sweepWorkflow) wakeSoon() {
	if w.set(&w.due, true) {
		time.AfterFunc(shortTrial, func() {
			w.set(&w.due, false)
			wait.Wake(w.wake)
		})
	}
}

// NextTrials is the workflow's local activity. It starts an attempt for each claim that waits,
// and returns the running attempts that have no activity. So it may be repeated.
func (c *Scheduler) NextTrials(ctx context.Context, request workflows.Request) (next workflows.Next, err error) {
	w := c.workflowOf(request.Sweep.Workflow)
	w.mu.Lock()
	claims := w.claims
	w.claims, w.signalled = nil, false
	w.mu.Unlock()
	var started sync.WaitGroup // side by side, so that they share a transaction
	taken, followed := map[string]bool{}, map[string]bool{}
	for _, claim := range claims {
		taken[claim.key] = true
		started.Go(claim.start)
	}
	started.Wait()

	row, err := c.DB.FindSweep(ctx, request.Sweep.Sweep)
	if errors.Is(err, store.ErrNoSweep) || err == nil && activeSweep(row).Workflow != request.Sweep.Workflow {
		return workflows.Next{Over: true, Progress: workflows.Progress{State: "removed"}}, nil
	} else if err != nil {
		return next, err
	}
	demands, err := c.Demands(ctx, 1)
	attempts, attemptsErr := c.DB.RunningTrials(ctx, row)
	counts, _, countsErr := c.DB.Counts(ctx, row.Key)
	if err := errors.Join(err, attemptsErr, countsErr); err != nil {
		return next, err
	}
	next.Over = !slices.ContainsFunc(demands, func(d store.Demand) bool { return d.Key == row.Key })
	next.Progress = workflows.Progress{State: string(row.State), Reason: row.Reason, Trials: map[string]int{}}
	for state, trials := range counts {
		next.Progress.Trials[string(state)] = trials
	}
	for _, claim := range request.Running {
		followed[claim] = true
	}
	for _, a := range attempts {
		switch age := time.Since(a.Started); {
		case followed[a.Claim] || len(next.Trials) >= request.Most || next.Over:
		case !taken[a.Claim] && age.Abs() < shortTrial:
			w.wakeSoon()
		default:
			trial := protocol.Trial{ID: a.ID, Attempt: a.Number, Title: a.Title, Seed: a.Seed, Worker: a.Worker, Claim: a.Claim}
			if len(a.Params) <= mostParams {
				trial.Params = json.RawMessage(a.Params)
			}
			next.Trials = append(next.Trials, trial)
		}
	}
	return next, nil
}
