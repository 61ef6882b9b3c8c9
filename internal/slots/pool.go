// Package slots shares a worker's cores, memory and GPUs among its trials and their sweeps.
package slots

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"
)

// turnWait is how long a freed slot waits for the sweep that freed it, if that sweep is owed one.
// Without it, a sweep of long trials would take each slot that a sweep of short ones left for a moment.
const turnWait = 250 * time.Millisecond

// lockWait is how often a trial that waits asks for a GPU that another worker has.
const lockWait = 200 * time.Millisecond

// Slot is room for one trial that states no Need.
type Slot struct {
	Device string // cpu or cuda:N
	GPU    string // the device as CUDA_VISIBLE_DEVICES names it; "" for cpu
	UUID   string // its name in every process of the machine, if that is known
}

// Pool hands out slots. It is safe for concurrent use.
type Pool struct {
	cores   int
	memory  int64
	gpus    []Slot // one for each GPU
	counted bool   // no more trials run than there are slots, however little they need

	mu      sync.Mutex
	all     []Slot
	locks   gpuLocks
	notify  func(string)
	waiting []*Reservation // oldest first
	granted []*Reservation // oldest first
	later   *time.Timer    // calls grant
}

// Reservation is the slots of one trial.
type Reservation struct {
	Slots []Slot

	pool    *Pool
	sweep   string
	need    Need
	hold    hold
	ready   chan struct{}
	started bool // else the reservation is still looking for a trial
	elastic bool
}

// NewPool makes a pool of slots that share some cores.
func NewPool(slots []Slot, cores int) *Pool {
	p := &Pool{all: slices.Clone(slots), cores: cores, memory: math.MaxInt64, counted: true}
	for _, slot := range slots {
		if slot.GPU != "" && !slices.Contains(p.gpus, slot) {
			p.gpus = append(p.gpus, slot)
		}
	}
	return p
}

// Exclusive keeps the pool from handing out a GPU on which another such pool of the machine has a trial.
// notify hears the first time that this happens. It is called before the pool is used.
func (p *Pool) Exclusive(notify func(string)) *Pool {
	p.locks, p.notify = gpuLocks{}, notify
	return p
}

// Devices lists each slot's device.
func (p *Pool) Devices() (devices []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, slot := range p.all {
		devices = append(devices, slot.Device)
	}
	return devices
}

// Capacity is how many trials with that need fit at once.
func (p *Pool) Capacity(need Need) (trials int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r := p.roomBeside(nil); ; trials++ {
		h, ok := p.place(need, r, anyGPU)
		if !ok {
			return trials
		}
		r.take(h)
	}
}

// Check says why not even one trial with that need fits, if none does.
func (p *Pool) Check(need Need) error {
	if p.Capacity(need) > 0 {
		return nil
	}
	has := Need{CPUs: float64(p.cores), Memory: p.memory, GPUs: len(p.gpus)}.String()
	if len(p.gpus) == 0 {
		has += ", no GPU"
	}
	return fmt.Errorf("a trial needs %v, and this worker offers %s", need, has)
}

// Busy counts the slots in which a trial runs.
func (p *Pool) Busy() (slots int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, reservation := range p.granted {
		if reservation.started {
			slots += len(reservation.Slots)
		}
	}
	return slots
}

// Take waits until there is room for a trial. The sweep that holds the least goes first.
func (p *Pool) Take(ctx context.Context, sweep string, need Need) (*Reservation, error) {
	reservation := &Reservation{pool: p, sweep: sweep, need: need, ready: make(chan struct{})}
	p.mu.Lock()
	p.waiting = append(p.waiting, reservation)
	p.grant()
	p.mu.Unlock()
	select {
	case <-reservation.ready:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		reservation.Release()
		return nil, ctx.Err()
	}
	return reservation, nil
}

// held is by sweep.
func (p *Pool) held() map[string]int64 {
	held := map[string]int64{}
	for _, reservation := range p.granted {
		held[reservation.sweep] += p.weight(reservation.hold)
	}
	return held
}

// grant starts all that have room, in their order.
func (p *Pool) grant() {
	for p.grantOne() {
	}
	if len(p.locks) > 0 {
		p.locks.releaseIdle(p.roomBeside(p.granted))
	}
}

// grantOne sets aside what those further ahead wait for, since room for a large trial would otherwise never come free at once.
// Others get past only with what is left beside that.
func (p *Pool) grantOne() bool {
	r, held := p.roomBeside(p.granted), p.held()
	passed := map[string]bool{}
	gpusOwed := false
	usable := func(gpu Slot) bool { return !gpusOwed && p.lock(gpu) }
	for _, next := range slices.SortedStableFunc(slices.Values(p.waiting), func(a, b *Reservation) int { return cmp.Compare(held[a.sweep], held[b.sweep]) }) {
		if passed[next.sweep] {
			continue
		}
		if h, ok := p.place(next.need, r, usable); ok {
			next.hold, next.Slots = h, h.slots
			p.waiting, p.granted = without(p.waiting, next), append(p.granted, next)
			close(next.ready)
			return true
		}
		owed, _ := p.place(next.need, p.roomBeside(nil), anyGPU)
		r.take(owed)
		passed[next.sweep], gpusOwed = true, gpusOwed || owed.shares != nil
	}
	return false
}

func (p *Pool) lock(gpu Slot) bool {
	if p.locks.take(gpu) {
		return true
	}
	if p.notify != nil {
		go p.notify(gpu.Device + " is in use by another worker on this machine; this one takes no trial on it meanwhile")
		p.notify = nil
	}
	p.grantAfter(lockWait)
	return false
}

func (p *Pool) grantAfter(wait time.Duration) {
	if p.later != nil {
		p.later.Stop()
	}
	p.later = time.AfterFunc(wait, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.grant()
	})
}

func without(reservations []*Reservation, reservation *Reservation) []*Reservation {
	return slices.DeleteFunc(reservations, func(other *Reservation) bool { return other == reservation })
}

// Release gives the slots back.
func (r *Reservation) Release() {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting, p.granted = without(p.waiting, r), without(p.granted, r)
	held := p.held()
	if !r.started || len(p.waiting) == 0 || slices.ContainsFunc(p.waiting, func(w *Reservation) bool { return held[w.sweep] <= held[r.sweep] }) {
		p.grant()
	} else {
		p.grantAfter(turnWait)
	}
}

// Rivals lists the other sweeps that wait for room, and would have it if this reservation were released.
func (r *Reservation) Rivals() (sweeps []string) {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, other := range p.waiting {
		if other.sweep == r.sweep {
			continue
		}
		_, now := p.place(other.need, p.roomBeside(p.granted), anyGPU) // then it waits for something else
		if _, then := p.place(other.need, p.roomBeside(without(slices.Clone(p.granted), r)), anyGPU); then && !now {
			sweeps = append(sweeps, other.sweep)
		}
	}
	return sweeps
}

// Retire takes the reservation's one slot out of the pool for good, if another trial is on the same GPU.
func (r *Reservation) Retire() bool {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	slot := r.Slots[0]
	if r.need.Share > 0 || p.slotsOn(slot) < 2 || !slices.ContainsFunc(p.granted, func(other *Reservation) bool {
		return other != r && other.started && slices.Contains(other.Slots, slot)
	}) {
		return false
	}
	i := slices.Index(p.all, slot)
	p.all, r.Slots, r.hold = slices.Delete(p.all, i, i+1), nil, hold{}
	return true
}

// Start says that a trial runs in the reservation. An elastic trial can change its number of threads, unless its need fixes that.
func (r *Reservation) Start(elastic bool) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	r.started, r.elastic = true, elastic && r.need.CPUs == 0
}

// Threads is the trial's share of the cores now, if so many more trials are about to start.
// Elastic trials also divide among them the cores of the slots that stay empty.
func (r *Reservation) Threads(coming int) int {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	fixed := func(reservation *Reservation) int {
		return max(1, int((reservation.hold.cores+whole/1000)/whole)) // shares were rounded down
	}
	if !r.elastic {
		return fixed(r)
	}
	cores, unused, sharers, rank := p.cores, int64(p.cores)*whole, 0, 0
	for _, reservation := range p.granted {
		if !reservation.started {
			continue
		}
		unused -= reservation.hold.cores
		if reservation == r {
			rank = sharers
		}
		if reservation.elastic {
			sharers++
		} else {
			cores -= fixed(reservation)
		}
	}
	sharers += min(coming, max(0, int(unused/max(1, r.hold.cores))))
	if rank < cores%sharers {
		return cores/sharers + 1
	}
	return max(1, cores/sharers)
}
