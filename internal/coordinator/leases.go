package coordinator

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/results/store"
)

// beat is how often silence is counted. Counting beats rather than reading a clock means that the time
// for which this process was frozen, or its machine asleep, is held against no worker.
const beat = 500 * time.Millisecond

// leases measures how long each running attempt has been silent.
type leases struct {
	mu      sync.Mutex
	silence map[attemptID]time.Duration

	reached time.Time // when a call last got through Temporal; only keepLeases uses it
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

// recover gives up on the attempts that ended with the last coordinator. Those of other workers
// get a whole lease in which to be heard from again.
func (c *Coordinator) recover(ctx context.Context, starved bool) error {
	why, limit := "its coordinator was killed", excused
	if starved {
		why, limit = why+", and the kernel has been killing for lack of memory", starvedLimit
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

func (c *Coordinator) keepLeases(ctx context.Context) {
	for beats := 0; sleep(ctx, beat, nil); beats++ {
		c.complain("looking for lost trials", c.expire(ctx))
		c.roster.age(beat, c.gone)
		c.complain("recording the workers", c.roster.save(c.DB, beats%20 == 0))
	}
}

func (c *Coordinator) expire(ctx context.Context) error {
	running, err := c.DB.RunningAttempts(ctx)
	if err != nil {
		return err
	}
	silences := c.leases.age(running)
	for i, a := range running {
		// Silence is no fault of the workers while calls do not get through Temporal.
		if silences[i] > 2*protocol.Silence && silences[i]%(4*beat) == 0 || silences[i] >= c.LostAfter {
			if !c.reachable(ctx) {
				c.leases.age(nil)
				return nil
			}
		}
		if !c.gone(a.Host, a.PID, silences[i]) {
			continue
		}
		why, limit := "its worker fell silent", lossLimit
		if a.InCoordinator || a.InRun {
			why, limit = "its run fell silent", excused
		}
		if err := c.DB.Update(func(tx *store.Tx) error { return c.lose(tx, a, why, limit) }); err != nil {
			return err
		}
		poke(c.lanes.wake)
	}
	return nil
}

// reachable asks at most once a beat, however many attempts are silent.
func (c *Coordinator) reachable(ctx context.Context) bool {
	if time.Since(c.leases.reached) < beat {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, err := link.Hello(ctx, c.temporal)
	if err != nil {
		c.complain("reaching Temporal", err)
		return false
	}
	c.leases.reached = time.Now()
	return true
}

// gone says whether to give up on a worker. One on this host need not be waited for once its process
// has ended; but containers can share a host's name and not its process ids, so it must be silent too.
func (c *Coordinator) gone(host string, pid int, silence time.Duration) bool {
	return silence >= c.LostAfter ||
		silence > protocol.Silence*3/2 && host == c.self.Host && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
