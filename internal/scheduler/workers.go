package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"ablate/internal/protocol"
	"ablate/results/store"
)

// workerList is the workers that have announced themselves lately.
type workerList struct {
	mu      sync.Mutex
	workers map[string]*knownWorker
	edited  bool // since it was last saved
}

type knownWorker struct {
	protocol.Worker
	seen     time.Time
	silence  time.Duration // counted as leases count it
	toldIdle bool
}

// Announce implements protocol.Scheduler.
func (c *Scheduler) Announce(ctx context.Context, w protocol.Worker) (protocol.WorkList, error) {
	list := protocol.WorkList{Protocol: protocol.Version, Checkpoints: c.Checkpoints}
	if w.Protocol != protocol.Version {
		return list, nil
	}
	demands, err := c.Demands(ctx, 1)
	if err != nil {
		return list, err
	}
	list.Idle = len(demands) == 0
	for _, d := range demands {
		list.Sweeps = append(list.Sweeps, activeSweep(d.SweepRow))
	}
	if c.workers.note(w, list.Idle) {
		c.Wake()
	}
	return list, nil
}

// activeSweep names a sweep's queue so that it differs from that of any other sweep, even one of the same
// name in another home or one that was removed.
func activeSweep(s store.SweepRow) protocol.ActiveSweep {
	return protocol.ActiveSweep{
		Sweep:    s.Name,
		Queue:    fmt.Sprintf("ablate/%.100s/%d-%x", s.Name, s.Key, s.Created.UnixMilli()),
		Revision: fmt.Sprintf("%d.%d", s.Key, s.Revision),
	}
}

// note reports whether the worker's offer has changed.
func (r *workerList) note(w protocol.Worker, idle bool) (changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.workers[w.Name]
	changed = old == nil || w.Leaving || !maps.Equal(old.Serves, w.Serves) || !maps.Equal(old.Refuses, w.Refuses)
	r.edited = r.edited || changed
	if r.workers[w.Name] = (&knownWorker{Worker: w, seen: time.Now(), toldIdle: idle}); w.Leaving {
		delete(r.workers, w.Name)
	}
	return changed
}

// age adds to each worker's silence, and drops those for which gone holds.
func (r *workerList) age(by time.Duration, gone func(host string, pid int, silence time.Duration) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, m := range r.workers {
		if m.silence += by; gone(m.Host, m.PID, m.silence) {
			delete(r.workers, name)
			r.edited = true
		}
	}
}

// capacity is how many trials of a queue could run at once, and whether any of those slots is free.
func (r *workerList) capacity(queue string) (trials int, vacancy bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.workers {
		trials += m.Serves[queue]
		vacancy = vacancy || m.Serves[queue] > 0 && m.Busy < len(m.Devices)
	}
	return trials, vacancy
}

// size counts the workers and their slots.
func (r *workerList) size() (workers, slots int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, m := range r.workers {
		slots += len(m.Devices)
	}
	return len(r.workers), slots
}

// WorkerNames is sorted.
func (c *Scheduler) WorkerNames() []string {
	r := &c.workers
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.workers))
}

func (r *workerList) serves(worker, queue string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.workers[worker] != nil && r.workers[worker].Serves[queue] > 0
}

// AllToldIdle reports whether every worker has heard that there is no work.
func (c *Scheduler) AllToldIdle() bool {
	r := &c.workers
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Values(r.workers)), func(m *knownWorker) bool { return !m.toldIdle })
}

// save writes the list to the database, for status and the dashboard, if it has changed or always is set.
func (r *workerList) save(db *store.DB, always bool) error {
	r.mu.Lock()
	var rows []store.Worker
	for _, m := range r.workers {
		rows = append(rows, store.Worker{
			Name: m.Name, Host: m.Host, PID: m.PID, Devices: m.Devices, Version: m.Version, Refusals: m.Refuses, Seen: m.seen,
		})
	}
	due := r.edited || always
	r.edited = false
	r.mu.Unlock()
	if !due {
		return nil
	}
	return db.Update(func(tx *store.Tx) error { return tx.SetWorkers(rows) })
}

// InProcess is the scheduler of the worker in the coordinator's own process. When that process is killed,
// the next coordinator knows that this worker's trials went with it.
type InProcess struct{ *Scheduler }

// Claim implements protocol.Scheduler.
func (p InProcess) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	return p.claim(ctx, claim, true)
}
