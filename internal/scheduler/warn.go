package scheduler

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
)

type warnings struct {
	mu   sync.Mutex
	told map[string]time.Time // by what was being done
	off  atomic.Bool
}

// Warn tells the user of an error that is being retried, at most once a minute.
func (c *Scheduler) Warn(doing string, err error) {
	w := &c.warnings
	// Temporal's client has an error of its own for a call that was cancelled.
	if err == nil || errors.Is(err, context.Canceled) || errors.As(err, new(*serviceerror.Canceled)) || w.off.Load() {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.told[doing]) > time.Minute {
		w.told[doing] = time.Now()
		c.Notify(fmt.Sprintf("%s: %v; trying again", doing, err))
	}
}

// StopWarning is for a coordinator that is closing, and so tries nothing again.
func (c *Scheduler) StopWarning() { c.warnings.off.Store(true) }
