// Package wait lets loops sleep until there is work.
package wait

import (
	"context"
	"time"
)

// Sleep returns false if ctx has ended. A value from wake, which may be nil, cuts it short.
func Sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// Wake wakes whoever waits on a channel with a buffer of one. It never blocks.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
