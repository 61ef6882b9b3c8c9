// Package slots shares a worker's cores and GPUs among its trials, and its slots among sweeps.
package slots

import (
	"context"
	"slices"
	"sync"
	"time"
)

// turnWait is how long a freed slot waits for the sweep that freed it, if that sweep is owed one.
// Without it, a sweep of long trials would take each slot that a sweep of short ones left for a moment.
const turnWait = 250 * time.Millisecond

// Slot is room for one trial.
type Slot struct {
	Device string // cpu or cuda:N
	GPU    string // the device as CUDA_VISIBLE_DEVICES names it; "" for cpu
}

// Pool hands out slots. It is safe for concurrent use.
type Pool struct {
	cores int

	mu      sync.Mutex
	all     []Slot
	free    []Slot
	waiting []*Reservation // oldest first
	granted []*Reservation // oldest first
}

// Reservation is the slots of one trial.
type Reservation struct {
	Slots []Slot

	pool    *Pool
	sweep   string
	gpus    int
	ready   chan struct{}
	started bool // else the reservation is still looking for a trial
	elastic bool
}

// NewPool makes a pool of slots that share some cores.
func NewPool(slots []Slot, cores int) *Pool {
	return &Pool{all: slots, free: slices.Clone(slots), cores: cores}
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

// Capacity is how many trials that each reserve so many GPUs fit at once.
func (p *Pool) Capacity(gpus int) (trials int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for chosen, rest := choose(p.all, gpus); chosen != nil; chosen, rest = choose(rest, gpus) {
		trials++
	}
	return trials
}

// choose picks slots on distinct GPUs, or any one slot for no GPU. The least used devices go first.
func choose(free []Slot, gpus int) (chosen, rest []Slot) {
	room := map[Slot]int{}
	for _, slot := range free {
		room[slot]++
	}
	for _, slot := range slices.SortedStableFunc(slices.Values(free), func(a, b Slot) int { return room[b] - room[a] }) {
		if len(chosen) < max(gpus, 1) && (gpus == 0 || slot.GPU != "") && !slices.Contains(chosen, slot) {
			chosen = append(chosen, slot)
		} else {
			rest = append(rest, slot)
		}
	}
	if len(chosen) < gpus {
		return nil, free
	}
	return chosen, rest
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

// Take waits for a slot, or for one on each of several GPUs. The sweep that holds the fewest goes first.
func (p *Pool) Take(ctx context.Context, sweep string, gpus int) (*Reservation, error) {
	reservation := &Reservation{pool: p, sweep: sweep, gpus: gpus, ready: make(chan struct{})}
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

func (p *Pool) held(sweep string) (slots int) {
	for _, reservation := range p.granted {
		if reservation.sweep == sweep {
			slots += len(reservation.Slots)
		}
	}
	return slots
}

func (p *Pool) next() *Reservation {
	return slices.MinFunc(p.waiting, func(a, b *Reservation) int { return p.held(a.sweep) - p.held(b.sweep) })
}

// grant lets nobody past a reservation that waits for several GPUs, which would otherwise never be free together.
func (p *Pool) grant() {
	for len(p.waiting) > 0 && len(p.free) > 0 {
		reservation := p.next()
		if reservation.Slots, p.free = choose(p.free, reservation.gpus); reservation.Slots == nil {
			return
		}
		p.waiting, p.granted = without(p.waiting, reservation), append(p.granted, reservation)
		close(reservation.ready)
	}
}

func without(reservations []*Reservation, reservation *Reservation) []*Reservation {
	return slices.DeleteFunc(reservations, func(other *Reservation) bool { return other == reservation })
}

// Release gives the slots back.
func (r *Reservation) Release() {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting, p.granted, p.free = without(p.waiting, r), without(p.granted, r), append(p.free, r.Slots...)
	if !r.started || len(p.waiting) == 0 || p.held(p.next().sweep) <= p.held(r.sweep) {
		p.grant()
		return
	}
	time.AfterFunc(turnWait, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.grant()
	})
}

// Retire takes the reservation's one slot out of the pool for good, if another trial is on the same GPU.
func (r *Reservation) Retire() bool {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	slot := r.Slots[0]
	if !slices.ContainsFunc(p.granted, func(other *Reservation) bool {
		return other != r && other.started && slices.Contains(other.Slots, slot)
	}) {
		return false
	}
	i := slices.Index(p.all, slot)
	p.all, r.Slots = slices.Delete(p.all, i, i+1), nil
	return true
}

// Start says that a trial runs in the reservation. An elastic trial can change its number of threads.
func (r *Reservation) Start(elastic bool) {
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	r.started, r.elastic = true, elastic
}

// Threads is the trial's share of the cores now, if so many more trials are about to start.
// Elastic trials also divide among them the cores of the slots that stay empty.
func (r *Reservation) Threads(coming int) int {
	p := r.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	fixed := func(reservation *Reservation) int { return max(1, p.cores*len(reservation.Slots)/len(p.all)) }
	if !r.elastic {
		return fixed(r)
	}
	cores, empty, sharers, rank := p.cores, len(p.all), 0, 0
	for _, reservation := range p.granted {
		if !reservation.started {
			continue
		}
		empty -= len(reservation.Slots)
		if reservation == r {
			rank = sharers
		}
		if reservation.elastic {
			sharers++
		} else {
			cores -= fixed(reservation)
		}
	}
	sharers += min(coming, empty)
	if rank < cores%sharers {
		return cores/sharers + 1
	}
	return max(1, cores/sharers)
}
