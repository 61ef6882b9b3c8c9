package scheduler

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/wait"
	"ablate/results/store"
)

// beat is how often silence is counted. Counting beats rather than reading a clock means that the time
// for which this process was frozen, or its machine asleep, is held against no worker.
const beat = 500 * time.Millisecond

// leases measures how long each running attempt has been silent.
type leases struct {
	mu      sync.Mutex
	silence map[attemptID]time.Duration

	reached time.Time // when a call last got through Temporal; only KeepLeases uses it
}

type attemptID struct {
	trial  string
	number int
}

func (l *leases) renew(id attemptID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.silence, id)
}

// age adds a beat to the silence of the running attempts, which it returns, and forgets all others.
func (l *leases) age(running []store.Attempt) []time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	aged, silences := map[attemptID]time.Duration{}, make([]time.Duration, len(running))
	for i, a := range running {
		id := attemptID{a.ID, a.Number}
		silences[i] = l.silence[id] + beat
		aged[id] = silences[i]
	}
	l.silence = aged
	return silences
}

// Recover gives up on the attempts that ended with the last coordinator. Those of other workers
// get a whole lease in which to be heard from again.
func (c *Scheduler) Recover(ctx context.Context, outOfMemory bool) error {
	why, limit := "its coordinator was killed", excused
	if outOfMemory {
		why, limit = why+", and the kernel has been killing for lack of memory", outOfMemoryLimit
	}
	running, err := c.DB.RunningAttempts(ctx)
	if err != nil {
		return err
	}
	return c.DB.Update(func(tx *store.Tx) error {
		for _, a := range running {
			if a.InCoordinator {
				if err := c.lose(tx, a, why, limit); err != nil {
					return err
				}
			}
		}
		return tx.SetWorkers(nil)
	})
}

// KeepLeases gives up on silent attempts, and keeps the list of workers, until ctx ends.
func (c *Scheduler) KeepLeases(ctx context.Context) {
	for beats := 0; wait.Sleep(ctx, beat, nil); beats++ {
		c.Warn("looking for lost trials", c.expire(ctx))
		c.workers.prune(c.dead)
		c.Warn("recording the workers", c.workers.save(c.DB, beats%20 == 0))
		if beats%120 == 119 {
			c.Warn("closing finished sweeps", c.closeIdle())
		}
	}
}

func (c *Scheduler) expire(ctx context.Context) error {
	running, err := c.DB.RunningAttempts(ctx)
	if err != nil {
		return err
	}
	silences := c.leases.age(running)
	for i, a := range running {
		// Silence is no fault of the workers while calls do not get through Temporal.
		if silences[i] > c.LostAfter/2 && silences[i]%(4*beat) == 0 || silences[i] >= c.LostAfter {
			if !c.reachable(ctx) {
				c.leases.age(nil)
				return nil
			}
		}
		// A process that has ended need not be waited for, once its last words have had time to arrive.
		if silences[i] < c.LostAfter && (silences[i] <= protocol.Silence*3/2 || !c.dead(a.Host, a.PID)) {
			continue
		}
		why, limit := "its worker fell silent", lossLimit
		if a.InCoordinator || a.InRun {
			why, limit = "its run fell silent", excused
		}
		if err := c.DB.Update(func(tx *store.Tx) error { return c.lose(tx, a, why, limit) }); err != nil {
			return err
		}
		c.Wake()
		for _, w := range c.workflows.Range { // its activity stays for minutes, so nothing else would renew their progress
			wait.Wake(w.(*sweepWorkflow).wake)
		}
	}
	return nil
}

// reachable asks at most once a beat, however many attempts are silent.
func (c *Scheduler) reachable(ctx context.Context) bool {
	if time.Since(c.leases.reached) < beat {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, err := link.Hello(ctx, c.Temporal)
	if err != nil {
		c.Warn("reaching Temporal", err)
		return false
	}
	c.leases.reached = time.Now()
	return true
}

// dead reports whether a worker was a process of this host that has ended.
func (c *Scheduler) dead(host string, pid int) bool {
	return host == c.Self.Host && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// visible is the process id to keep of a worker that is calling. A container can share
// this host's name and not its process ids. Its worker gets 0, which is never dead.
func (c *Scheduler) visible(host string, pid int) int {
	if c.dead(host, pid) {
		return 0
	}
	return pid
}
