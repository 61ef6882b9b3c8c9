package activities

import (
	"context"
	"slices"
	"sync"
	"time"

	"ablate/activities/report"
	"ablate/internal/protocol"
	"ablate/internal/wait"
)

// Sizes are upper bounds of the bytes in JSON.
const (
	batchSize = 3 << 19 // leaves room under Temporal's 2 MiB
	// outboxSize is the backlog at which a program has to wait for the scheduler: about five million points.
	outboxSize = 1 << 29
)

// outbox holds what an attempt has reported until the scheduler has it. It is safe for concurrent use.
type outbox struct {
	urgent chan struct{}

	mu      sync.Mutex
	batches []*pendingBatch // oldest first
	size    int
	step    int64
	started bool
	away    bool // the last commit failed
}

type pendingBatch struct {
	protocol.Batch
	size   int
	sealed bool          // it is on its way, and must not change
	closed bool          // nothing may be added
	sent   chan struct{} // closed once it has been answered or dropped
}

func newOutbox() *outbox { return &outbox{urgent: make(chan struct{}, 1)} }

// open returns the batch that so many more bytes go into. The caller holds the lock.
func (o *outbox) open(size int) *pendingBatch {
	if n := len(o.batches); n == 0 || o.batches[n-1].sealed || o.batches[n-1].closed || o.batches[n-1].size+size > batchSize {
		o.batches = append(o.batches, &pendingBatch{sent: make(chan struct{})})
		if n > 0 && !o.batches[n-1].sealed {
			wait.Wake(o.urgent)
		}
	}
	p := o.batches[len(o.batches)-1]
	p.Step, p.size, o.size = o.step, p.size+size, o.size+size
	return p
}

// divide makes what follows go into a new batch. That keeps its order, since the scheduler applies one batch field by field.
// The caller holds the lock.
func (o *outbox) divide() {
	if n := len(o.batches); n > 0 {
		o.batches[n-1].closed = true
	}
}

func (o *outbox) full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.size > outboxSize
}

func (o *outbox) start(start protocol.Start) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.started {
		o.divide()
	}
	o.started, o.step, start.From.Counters = true, start.From.Step, ""
	o.open(0).Start = &start
}

func (o *outbox) addMoves(moves []protocol.Move) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.divide()
	for _, move := range moves {
		p := o.open(80 + 6*len(move.Name))
		p.Moves = append(p.Moves, move)
	}
}

func (o *outbox) addText(text protocol.Text) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.open(60 + 6*(len(text.Name)+len(text.Value)))
	p.Texts = append(p.Texts, text)
}

func (o *outbox) addPoints(step int64, metrics []report.Metric) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.step = step
	for _, metric := range metrics {
		p := o.open(60 + 6*len(metric.Name))
		p.Points = append(p.Points, protocol.Reading{Step: step, Name: metric.Name, Value: protocol.Float(metric.Value)})
	}
}

func (o *outbox) addMedia(media protocol.Media) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.open(100 + 6*len(media.Name) + len(media.Data)*4/3)
	p.Media = append(p.Media, media)
}

func (o *outbox) addLog(text []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.open(len(text)*4/3 + 1)
	p.Log = append(p.Log, text...)
}

// addCheckpoint waits a while for the commit, unless the scheduler is known to be away.
func (o *outbox) addCheckpoint(checkpoint protocol.Checkpoint, limit time.Duration) {
	o.mu.Lock()
	p := o.open(100 + len(checkpoint.Key) + 2*len(checkpoint.Counters))
	p.Checkpoints = append(p.Checkpoints, checkpoint)
	o.divide()
	away := o.away
	o.mu.Unlock()
	wait.Wake(o.urgent)
	if away {
		return
	}
	select {
	case <-p.sent:
	case <-time.After(limit):
	}
}

// thin withdraws the unsent checkpoints that the scheduler would drop anyway, all but the last two and the
// best, and returns their keys. So the store does not fill up while the scheduler is away.
func (o *outbox) thin() (keys []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	newer, bested := 0, false
	for _, p := range slices.Backward(o.batches) {
		for i := len(p.Checkpoints) - 1; i >= 0 && !p.sealed; i-- {
			checkpoint := p.Checkpoints[i]
			if newer >= 2 && (bested || !checkpoint.Best) {
				keys, p.Checkpoints = append(keys, checkpoint.Key), slices.Delete(p.Checkpoints, i, i+1)
			}
			newer, bested = newer+1, bested || checkpoint.Best
		}
	}
	return keys
}

func (o *outbox) end(end protocol.End) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.open(6 * len(end.Error)).End = &end
	wait.Wake(o.urgent)
}

// seal returns the oldest batch. With none, it returns an empty one if asked to, and else nil.
func (o *outbox) seal(evenEmpty bool) *pendingBatch {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.batches) == 0 && !evenEmpty {
		return nil
	} else if len(o.batches) == 0 {
		o.open(0)
	}
	o.batches[0].sealed = true
	return o.batches[0]
}

// settle notes what became of the oldest batch.
func (o *outbox) settle(answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.away = !answered; o.away {
		return
	}
	close(o.batches[0].sent)
	o.size -= o.batches[0].size
	o.batches = slices.Delete(o.batches, 0, 1)
	if len(o.batches) > 1 || len(o.batches) == 1 && (o.batches[0].End != nil || o.batches[0].Checkpoints != nil) {
		wait.Wake(o.urgent)
	}
}

// drainLimit is how long a draining worker tries to reach a scheduler that is away.
const drainLimit = 5 * time.Second

// epoch keeps the batches of a worker's attempts in step, so that they can share a call.
var epoch = time.Now()

// deliver commits the outbox, in order and until its end, and acts on the verdicts.
func (a *attempt) deliver(c *claimed) {
	r := a.sweep.runner
	var seq int64
	var orphans []protocol.Checkpoint // written after the scheduler stopped listening
	for last, stopped := time.Since(epoch), false; ; {
		pace, probed := r.Pace.Load(), false
		select {
		case <-a.outbox.urgent:
		case <-c.probe:
			probed = true
		case <-time.After(pace.Gather - time.Since(epoch)%pace.Gather):
		}
		p := a.outbox.seal(probed || time.Since(epoch)/pace.Quiet != last/pace.Quiet)
		if p == nil {
			continue
		}
		batch := p.Batch
		if stopped {
			if orphans = append(orphans, p.Checkpoints...); p.End == nil {
				a.outbox.settle(true)
				continue
			}
			batch = protocol.Batch{Step: p.Step, Log: p.Log, Checkpoints: orphans, End: &protocol.End{Outcome: protocol.Stopped, Awake: p.End.Awake, Usage: p.End.Usage}}
		}
		seq++
		batch.Sweep, batch.Trial, batch.Attempt, batch.Claim, batch.Seq = a.sweep.active.Sweep, a.Trial, a.Attempt, a.Claim, seq
		verdict, answered := a.commit(batch)
		if answered {
			c.note(batch)
		}
		if !answered || batch.End != nil {
			return
		}
		last = time.Since(epoch)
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
