package scheduler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/wait"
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
	seen, expires time.Time
}

// workList is what workers are told.
type workList struct {
	mu sync.Mutex
	protocol.WorkList
	changed chan struct{} // closed and replaced when it does
}

// look reads the sweeps, and answers the workers that wait if they have changed.
func (c *Scheduler) look(ctx context.Context) ([]store.Demand, error) {
	l := &c.list
	l.mu.Lock()
	defer l.mu.Unlock()
	demands, err := c.Demands(ctx, 1)
	if err != nil {
		return nil, err
	}
	list := protocol.WorkList{Protocol: protocol.Version, Checkpoints: c.Checkpoints, Idle: len(demands) == 0, Stamp: c.Self.ID + "."}
	for _, d := range demands {
		list.Sweeps = append(list.Sweeps, activeSweep(d.SweepRow))
		if list.Stamp += fmt.Sprintln(activeSweep(d.SweepRow).Revision, d.Edits, d.State, d.Ready); d.Ready > 0 {
			list.Ready = append(list.Ready, d.Name)
		}
	}
	if !slices.Equal(list.Sweeps, l.Sweeps) {
		wait.Wake(c.SweepsChanged)
		c.Wake()
	}
	if list.Stamp != l.Stamp {
		close(l.changed)
		l.WorkList, l.changed = list, make(chan struct{})
	}
	return demands, nil
}

func (l *workList) current() (protocol.WorkList, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.WorkList, l.changed
}

// Announce implements protocol.Scheduler.
func (c *Scheduler) Announce(ctx context.Context, w protocol.Worker) (protocol.WorkList, error) {
	if w.Protocol != protocol.Version {
		return protocol.WorkList{Protocol: protocol.Version}, nil
	}
	hold, pace := 10*time.Second, protocol.Pace{Gather: time.Second, Quiet: protocol.Silence}
	if link.Relayed(ctx) {
		hold, pace.Gather = protocol.LongestHold, 2*time.Second
		pace.Quiet = max(pace.Gather, (c.LostAfter / 3).Truncate(pace.Gather))
	}
	w.PID = c.visible(w.Host, w.PID)
	c.workers.note(w, hold+c.LostAfter*2/3)
	if _, err := c.look(ctx); err != nil {
		return protocol.WorkList{}, err
	}
	list, changed := c.list.current()
	if list.Stamp == w.Stamp && !w.Leaving {
		wait.Sleep(ctx, hold, changed)
		list, _ = c.list.current()
	}
	list.Pace = pace
	return list, nil
}

// activeSweep names a sweep's workflow so that it differs from that of any other sweep, even one of the same
// name in another home or one that was removed.
func activeSweep(s store.SweepRow) protocol.ActiveSweep {
	return protocol.ActiveSweep{
		Sweep:    s.Name,
		Workflow: fmt.Sprintf("ablate/%.100s/%d-%x", s.Name, s.Key, s.Created.UnixMilli()),
		Revision: fmt.Sprintf("%d.%d", s.Key, s.Revision),
	}
}

// note lists a worker for so long.
func (r *workerList) note(w protocol.Worker, lasts time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := r.workers[w.Name]
	if old != nil && old.Seq > w.Seq {
		return
	}
	r.edited = r.edited || old == nil || w.Leaving || !maps.Equal(old.Serves, w.Serves) || !maps.Equal(old.Refuses, w.Refuses)
	known := &knownWorker{Worker: w, seen: time.Now(), expires: time.Now().Add(lasts)}
	if r.workers[w.Name] = known; w.Leaving {
		delete(r.workers, w.Name)
	}
}

// prune drops the workers that have expired or died. That decides nothing about their trials.
func (r *workerList) prune(dead func(host string, pid int) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, m := range r.workers {
		if time.Now().After(m.expires) || dead(m.Host, m.PID) {
			delete(r.workers, name)
			r.edited = true
		}
	}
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

// AllKnowIdle reports whether every worker has said that it knows there is no work. An answer that was only sent may never arrive.
func (c *Scheduler) AllKnowIdle() bool {
	list, _ := c.list.current()
	r := &c.workers
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Values(r.workers)), func(m *knownWorker) bool { return !list.Idle || m.Stamp != list.Stamp })
}

// save writes the list to the database, for status and the dashboard, if it has changed or always is set.
func (r *workerList) save(db *store.DB, always bool) error {
	r.mu.Lock()
	var rows []store.Worker
	for _, m := range r.workers {
		slots := len(m.Devices)
		for _, trials := range m.Serves {
			slots = max(slots, trials)
		}
		rows = append(rows, store.Worker{
			Name: m.Name, Host: m.Host, PID: m.PID, Job: m.Job, Slots: slots, Devices: m.Devices, Version: m.Version, Refusals: m.Refuses, Seen: m.seen,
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

// Announce implements protocol.Scheduler. Calls are cheap here.
func (p InProcess) Announce(ctx context.Context, w protocol.Worker) (protocol.WorkList, error) {
	list, err := p.Scheduler.Announce(ctx, w)
	list.Pace = protocol.Pace{Gather: 100 * time.Millisecond, Quiet: time.Second}
	return list, err
}

// Claim implements protocol.Scheduler.
func (p InProcess) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	return p.claim(ctx, claim, true)
}
