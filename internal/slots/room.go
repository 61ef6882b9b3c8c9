package slots

import (
	"cmp"
	"slices"
)

// whole is a core or a GPU, in parts. Shares are rounded down, so three thirds fit.
const whole = 1 << 30

// hold is what one trial has of a machine.
type hold struct {
	slots  []Slot
	shares []int64 // of each slot's GPU; none without a GPU
	cores  int64
	memory int64
}

// room is what is left of a machine.
type room struct {
	slots  int // it counts only if the user chose their number
	gpus   map[Slot]int64
	cores  int64
	memory int64
}

func (r *room) take(h hold) {
	r.slots, r.cores, r.memory = r.slots-len(h.slots), r.cores-h.cores, r.memory-h.memory
	for i, share := range h.shares {
		r.gpus[h.slots[i]] -= share
	}
}

// roomBeside is what these reservations leave.
func (p *Pool) roomBeside(reservations []*Reservation) *room {
	r := &room{slots: len(p.all), gpus: map[Slot]int64{}, cores: int64(p.cores) * whole, memory: p.memory}
	for _, gpu := range p.gpus {
		r.gpus[gpu] = whole
	}
	for _, reservation := range reservations {
		r.take(reservation.hold)
	}
	return r
}

func (p *Pool) slotsOn(gpu Slot) (n int64) {
	for _, slot := range p.all {
		if slot == gpu {
			n++
		}
	}
	return n
}

// place finds room for a trial, on the least used GPUs that are usable.
func (p *Pool) place(need Need, r *room, usable func(Slot) bool) (h hold, ok bool) {
	perSlot := int64(p.cores) * whole / int64(len(p.all))
	h.memory = need.Memory
	if need.GPUs > 0 || len(p.gpus) > 0 && !need.NoGPU {
		wanted := max(need.GPUs, 1)
		for _, gpu := range slices.SortedStableFunc(slices.Values(p.gpus), func(a, b Slot) int { return cmp.Compare(r.gpus[b], r.gpus[a]) }) {
			slots := p.slotsOn(gpu)
			share, cores := whole/slots, perSlot
			if need.Share > 0 {
				share, cores = int64(need.Share*whole), int64(need.Share*float64(slots*perSlot))
			}
			if len(h.slots) < wanted && share <= r.gpus[gpu] && usable(gpu) {
				h.slots, h.shares, h.cores = append(h.slots, gpu), append(h.shares, share), h.cores+cores
			}
		}
		if len(h.slots) < wanted {
			return hold{}, false
		}
	} else if h.slots, h.cores = []Slot{{Device: "cpu"}}, perSlot; len(p.gpus) > 0 {
		h.cores = min(perSlot, whole) // a GPU's slot may have many cores
	}
	if need.CPUs > 0 {
		h.cores = int64(need.CPUs * whole)
	}
	return h, h.cores <= r.cores && (h.memory == 0 || h.memory <= r.memory) && (!p.counted || len(h.slots) <= r.slots)
}

func anyGPU(Slot) bool { return true }

// weight is the largest part that a hold has of any one resource.
func (p *Pool) weight(h hold) int64 {
	weight := max(h.cores/int64(p.cores), int64(float64(h.memory)/float64(p.memory)*whole))
	if len(h.shares) > 0 {
		weight = max(weight, h.shares[0]*int64(len(h.shares))/int64(len(p.gpus)))
	}
	return weight
}
