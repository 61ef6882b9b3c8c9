package activities

import (
	"slices"
	"sync"
	"time"

	"ablate/activities/report"
	"ablate/internal/protocol"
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
	parcels []*parcel // oldest first
	size    int
	step    int64
	started bool
	away    bool // the last commit failed
}

type parcel struct {
	protocol.Batch
	size   int
	sealed bool          // it is on its way, and must not change
	closed bool          // nothing may be added
	sent   chan struct{} // closed once it has been answered or dropped
}

func newOutbox() *outbox { return &outbox{urgent: make(chan struct{}, 1)} }

func (o *outbox) hurry() {
	select {
	case o.urgent <- struct{}{}:
	default:
	}
}

// open returns the parcel that so many more bytes go into. The caller holds the lock.
func (o *outbox) open(size int) *parcel {
	if n := len(o.parcels); n == 0 || o.parcels[n-1].sealed || o.parcels[n-1].closed || o.parcels[n-1].size+size > batchSize {
		o.parcels = append(o.parcels, &parcel{sent: make(chan struct{})})
		if n > 0 && !o.parcels[n-1].sealed {
			o.hurry()
		}
	}
	p := o.parcels[len(o.parcels)-1]
	p.Step, p.size, o.size = o.step, p.size+size, o.size+size
	return p
}

// divide keeps what follows out of the last parcel, within which the scheduler goes by kind and not by order.
// The caller holds the lock.
func (o *outbox) divide() {
	if n := len(o.parcels); n > 0 {
		o.parcels[n-1].closed = true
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

func (o *outbox) addMoves(moves []report.Move) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.divide()
	for _, move := range moves {
		p := o.open(80 + 6*len(move.Name))
		p.Moves = append(p.Moves, protocol.Move(move))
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
		p.Points = append(p.Points, protocol.Reading{Step: step, Name: metric.Name, Value: protocol.Number(metric.Value)})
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
func (o *outbox) addCheckpoint(checkpoint protocol.Checkpoint, wait time.Duration) {
	o.mu.Lock()
	p := o.open(100 + len(checkpoint.Key) + 2*len(checkpoint.Counters))
	p.Checkpoints = append(p.Checkpoints, checkpoint)
	o.divide()
	o.mu.Unlock()
	o.hurry()
	if o.isAway() {
		return
	}
	select {
	case <-p.sent:
	case <-time.After(wait):
	}
}

// thin withdraws the unsent checkpoints that the scheduler would drop anyway, all but the last two and the
// best, and returns their keys. So the store does not fill up while the scheduler is away.
func (o *outbox) thin() (keys []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	newer, bested := 0, false
	for _, p := range slices.Backward(o.parcels) {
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

func (o *outbox) isAway() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.away
}

func (o *outbox) end(end protocol.End) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.open(6 * len(end.Error)).End = &end
	o.hurry()
}

// seal returns the oldest parcel. With none, it returns an empty one if asked to, and else nil.
func (o *outbox) seal(evenEmpty bool) *parcel {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.parcels) == 0 && !evenEmpty {
		return nil
	} else if len(o.parcels) == 0 {
		o.open(0)
	}
	o.parcels[0].sealed = true
	return o.parcels[0]
}

// settle notes what became of the oldest parcel.
func (o *outbox) settle(answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.away = !answered; o.away {
		return
	}
	close(o.parcels[0].sent)
	o.size -= o.parcels[0].size
	o.parcels = slices.Delete(o.parcels, 0, 1)
	if len(o.parcels) > 1 || len(o.parcels) == 1 && (o.parcels[0].End != nil || o.parcels[0].Checkpoints != nil) {
		o.hurry()
	}
}
