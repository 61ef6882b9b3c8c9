package activities

import (
	"context"
	"time"

	"ablate/internal/protocol"
)

// drainLimit is how long a draining worker tries to reach a scheduler that is away.
const drainLimit = 5 * time.Second

// deliver commits the outbox, in order and until its end, and acts on the verdicts.
func (a *attempt) deliver() {
	r := a.sweep.runner
	gather, silence := time.Second, protocol.Silence
	if r.Local {
		gather, silence = 100*time.Millisecond, time.Second
	}
	var seq int64
	var orphans []protocol.Checkpoint // written after the scheduler stopped listening
	for last, stopped := time.Now(), false; ; {
		select {
		case <-a.outbox.urgent:
		case <-time.After(gather):
		}
		p := a.outbox.seal(time.Since(last) > silence-gather)
		if p == nil {
			continue
		}
		batch := p.Batch
		if stopped {
			if orphans = append(orphans, p.Checkpoints...); p.End == nil {
				a.outbox.settle(true)
				continue
			}
			batch = protocol.Batch{Step: p.Step, Log: p.Log, Checkpoints: orphans, End: &protocol.End{Outcome: protocol.Stopped, Awake: p.End.Awake}}
		}
		seq++
		batch.Sweep, batch.Trial, batch.Attempt, batch.Claim, batch.Seq = a.sweep.active.Sweep, a.Trial, a.Attempt, a.Claim, seq
		verdict, answered := a.commit(batch)
		if !answered || batch.End != nil {
			return
		}
		last = time.Now()
		switch verdict {
		case protocol.Suspend:
			a.suspend()
		case protocol.Stop:
			stopped, orphans = true, batch.Checkpoints
			a.stop(errStopped)
		}
		a.outbox.settle(true)
	}
}

// commit repeats a batch until it is answered, or until a draining worker has waited long enough.
func (a *attempt) commit(batch protocol.Batch) (verdict protocol.Verdict, answered bool) {
	r := a.sweep.runner
	for since := time.Now(); r.Draining.Err() == nil || time.Since(since) < drainLimit; time.Sleep(500 * time.Millisecond) {
		call, cancel := context.WithTimeout(context.Background(), protocol.CallLimit)
		verdict, err := r.Scheduler.Commit(call, batch)
		if cancel(); err == nil {
			return verdict, true
		}
		a.outbox.settle(false)
	}
	r.Notify("the coordinator is away; trial " + a.Trial + " will go on from the last checkpoint that it knows of")
	return "", false
}
