package cpu

import (
	"slices"
	"sync/atomic"
	"time"

	"ablate/trainer/cpu/kernels"
)

// work is a number of tasks that may run in any order. Each gets scratch of its own.
type work struct {
	tasks int
	run   func(task int, scratch *arena)
}

// once is work of one task.
func once(run func()) work { return work{1, func(int, *arena) { run() }} }

// spans cuts n values into tasks.
func spans(n int, run func(from, to int, scratch *arena)) work {
	return work{ceilDiv(n, spanSize), func(task int, scratch *arena) { run(task*spanSize, min(n, (task+1)*spanSize), scratch) }}
}

const spanSize = 8192

// pass is a kernel's Forward or Backward that visits n values in spans.
func (d *Device) pass(n int, visit func(from, to int, scratch *arena)) func() {
	return func() { d.run(spans(n, visit)) }
}

// team is the threads of a device. A step has hundreds of short parallel sections, and waking a sleeping
// thread takes longer than many of them, so members spin for a while before they sleep.
type team struct {
	members   []member // the first is the caller
	current   atomic.Pointer[section]
	sleepers  atomic.Int32
	wake      chan struct{}
	dismissed chan struct{}
}

type member struct {
	thread  *kernels.Thread
	scratch arena
	_       [64]byte // keeps members off each other's cache lines
}

// section is the works of one call. Each member starts on its own share of every work, so that it meets
// the data it wrote in the last section, and then takes from the shares of others.
type section struct {
	works []work
	taken []cursor // [member, work]
	left  atomic.Int32
}

type cursor struct {
	atomic.Int32
	_ [60]byte
}

func newTeam(set *kernels.Set, threads int) *team {
	t := &team{members: make([]member, threads), wake: make(chan struct{}, threads), dismissed: make(chan struct{})}
	for i := range t.members {
		t.members[i] = member{thread: set.NewThread(), scratch: arena{thread: i}}
	}
	for i := 1; i < threads; i++ {
		go t.serve(i)
	}
	return t
}

func (t *team) dismiss() { close(t.dismissed) }

// run does the works, all at once, and returns when they are done.
func (d *Device) run(works ...work) {
	t := d.team
	tasks := 0
	for _, w := range works {
		tasks += w.tasks
	}
	if tasks <= 1 || len(t.members) == 1 {
		t.members[0].alone(works)
		return
	}
	s := &section{works: slices.Clone(works), taken: make([]cursor, len(t.members)*len(works))}
	s.left.Store(int32(tasks))
	t.current.Store(s)
	for range t.sleepers.Swap(0) {
		select {
		case t.wake <- struct{}{}:
		default: // enough calls are waiting already
		}
	}
	t.join(s, 0)
	for s.left.Load() > 0 {
		t.members[0].thread.Spin()
	}
}

func (m *member) alone(works []work) {
	m.thread.Enter()
	for _, w := range works {
		for task := range w.tasks {
			m.scratch.reset()
			w.run(task, &m.scratch)
		}
	}
	m.thread.Leave()
}

func (t *team) join(s *section, self int) {
	m, n, done := &t.members[self], len(t.members), int32(0)
	m.thread.Enter()
	for i := range n {
		owner := (self + i) % n
		for j, w := range s.works {
			first, end, taken := w.tasks*owner/n, w.tasks*(owner+1)/n, &s.taken[owner*len(s.works)+j]
			for first+int(taken.Load()) < end {
				if task := first + int(taken.Add(1)) - 1; task < end {
					m.scratch.reset()
					w.run(task, &m.scratch)
					done++
				}
			}
		}
	}
	m.thread.Leave()
	s.left.Add(-done)
}

func (t *team) serve(self int) {
	const patience = 300 * time.Microsecond
	var last *section
	for idle := time.Now(); ; {
		if s := t.current.Load(); s != last {
			t.join(s, self)
			last, idle = s, time.Now()
		} else if time.Since(idle) < patience {
			t.members[self].thread.Spin()
		} else if t.sleepers.Add(1); t.current.Load() == last {
			select {
			case <-t.wake:
				idle = time.Now()
			case <-t.dismissed:
				return
			}
		}
	}
}
