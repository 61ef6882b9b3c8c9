package kernels

import "runtime"

// Thread is the processor state of one goroutine that runs kernels.
type Thread struct {
	set   *Set
	mode  uint32
	spins int
}

// NewThread returns the state for one goroutine.
func (s *Set) NewThread() *Thread {
	return &Thread{set: s, mode: withoutDenormals}
}

// Enter makes denormal numbers count as 0 until Leave. They appear late in training, as Adam's moments
// decay, and cost some processors a hundred cycles each.
func (t *Thread) Enter() {
	runtime.LockOSThread()
	t.swapMode()
}

// Leave gives the thread back as it was.
func (t *Thread) Leave() {
	t.swapMode()
	runtime.UnlockOSThread()
}

func (t *Thread) swapMode() {
	if t.set.swapMode != nil {
		t.set.swapMode(&t.mode)
	}
}

// Spin waits for a moment, and now and then lets other goroutines run. Each time wakes a thread to look for
// work, which takes a core from the step, so it is seldom.
func (t *Thread) Spin() {
	if t.set.pause != nil {
		t.set.pause(&t.spins)
	}
	if t.spins%4096 == 0 {
		runtime.Gosched()
	}
}
