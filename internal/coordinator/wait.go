package coordinator

import (
	"context"
	"time"
)

// poke wakes whoever waits on a channel with a buffer of one.
func poke(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// sleep returns false if ctx ended first. Any of the wake channel's values cuts it short; it may be nil.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// within waits for f, but no longer than limit.
func within(limit time.Duration, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	sleep(context.Background(), limit, done)
}
