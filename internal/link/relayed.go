package link

import (
	"bytes"
	"context"
	"sync"
	"time"
)

// RelayedVariable is set in the environment of a command that runs for another host.
const RelayedVariable = "ABLATE_RELAYED"

// relayed is a command that runs for another host. It waits while its output is not fetched.
type relayed struct {
	interrupt context.CancelFunc
	abandon   *time.Timer
	chunks    chan output // closed once status is set
	status    int

	mu    sync.Mutex
	round int
	last  output
}

// next gathers output until there is a payload's worth, or a moment has passed.
func (c *relayed) next(round int) output {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandon.Reset(abandonedAfter)
	if round <= c.round {
		return c.last
	}
	c.round, c.last = round, output{}
	for enough := time.After(time.Second); !c.last.Exited && len(c.last.Stdout)+len(c.last.Stderr) < pieceSize; {
		select {
		case chunk, more := <-c.chunks:
			c.last.Stdout, c.last.Stderr = append(c.last.Stdout, chunk.Stdout...), append(c.last.Stderr, chunk.Stderr...)
			if !more {
				c.last.Exited, c.last.Status = true, c.status
			}
		case <-enough:
			return c.last
		}
	}
	return c.last
}

// stream is a command's stdout or stderr.
type stream struct {
	ctx    context.Context
	chunks chan<- output
	stderr bool
}

func (s stream) Write(p []byte) (int, error) {
	chunk := output{Stdout: bytes.Clone(p)}
	if s.stderr {
		chunk = output{Stderr: chunk.Stdout}
	}
	select {
	case s.chunks <- chunk:
		return len(p), nil
	case <-s.ctx.Done():
		return 0, s.ctx.Err()
	}
}
