package cpu

import (
	"unsafe"

	"ablate/trainer/ops"
)

// hugePage is 2 MiB, in float32s.
const hugePage = 1 << 19

// pages returns zeros that start on a huge page, if they can fill half of one, and else on a cache line.
func pages(n int) []float32 {
	unit := panel
	if n >= hugePage/2 {
		unit = hugePage
	}
	size := (n + unit - 1) / unit * unit
	all := make([]float32, size+unit)
	all = all[-uintptr(unsafe.Pointer(&all[0]))/4%uintptr(unit):][:size]
	if unit == hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&all[0])), 4*size))
	}
	return all
}

// heap hands out zeroed memory that lasts as long as the device.
type heap struct{ free []float32 }

func (h *heap) take(n int) []float32 {
	// Sizes are mostly powers of two. The gap keeps tensors that are read together off the same cache sets.
	size := ops.Aligned(n) + 5*panel
	if size > len(h.free) {
		h.free = pages(max(size, 8*hugePage))
	}
	taken := h.free[:n:n]
	h.free = h.free[size:]
	return taken
}

// arena hands out scratch, whose contents are undefined, until it is reset.
type arena struct {
	memory []float32
	used   int
	thread int // whose it is, from 0
}

func (a *arena) reset() { a.used = 0 }

func (a *arena) take(n int) []float32 {
	start := a.used
	a.used += ops.Aligned(n)
	if a.used > len(a.memory) {
		a.memory = pages(a.used + a.used/4) // what was handed out lives on in the old memory
	}
	return a.memory[start : start+n : start+n]
}

func (a *arena) zeros(n int) []float32 {
	taken := a.take(n)
	clear(taken)
	return taken
}
