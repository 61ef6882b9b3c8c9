package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"ablate/internal/protocol"
)

const (
	// linger is how long a request waits for those of the worker's other slots, which are due at the same moment.
	linger = 20 * time.Millisecond
	// groupBytes keeps a call of several requests under Temporal's limit of 2 MiB.
	groupBytes = 3 << 19
	// leastRate is the bytes a second at which a call still arrives in time.
	leastRate = 32 << 10
)

// group sends the requests of one method together, one call at a time. So calls grow with workers, and not with trials.
type group[Reply any] struct {
	mu      sync.Mutex
	waiting []member[Reply]
	sending bool
}

type member[Reply any] struct {
	request json.RawMessage
	result  chan result[Reply]
}

type result[Reply any] struct {
	Reply Reply
	Error string `json:",omitempty"`
}

func (g *group[Reply]) ask(l *Scheduler, method string, request any, patience time.Duration) (reply Reply, err error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	mine := member[Reply]{encoded, make(chan result[Reply], 1)}
	g.mu.Lock()
	if g.waiting = append(g.waiting, mine); !g.sending {
		g.sending = true
		time.AfterFunc(patience, func() { g.send(l, method) })
	}
	g.mu.Unlock()
	got := <-mine.result
	if got.Error != "" {
		err = errors.New(got.Error)
	}
	return got.Reply, err
}

func (g *group[Reply]) send(l *Scheduler, method string) {
	for members := g.take(); members != nil; members = g.take() {
		requests, size := make([]json.RawMessage, len(members)), 0
		for i, m := range members {
			requests[i], size = m.request, size+len(m.request)
		}
		ctx, cancel := context.WithTimeout(context.Background(), protocol.CallLimit+time.Duration(size/leastRate)*time.Second)
		results, err := ask[[]result[Reply]](ctx, l, method, requests)
		if cancel(); err == nil && len(results) != len(members) {
			err = fmt.Errorf("%d answers to %d requests", len(results), len(members))
		}
		if err != nil {
			g.mu.Lock()
			members, g.waiting = append(members, g.waiting...), nil // they would only wait as long again
			g.mu.Unlock()
		}
		for i, m := range members {
			if err != nil {
				m.result <- result[Reply]{Error: err.Error()}
			} else {
				m.result <- results[i]
			}
		}
	}
}

// take gives the oldest requests that fit into a call, and at least one. With none, sending has ended.
func (g *group[Reply]) take() (members []member[Reply]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	room := groupBytes
	for _, m := range g.waiting {
		if room -= len(m.request); room < 0 && members != nil {
			break
		}
		members = append(members, m)
	}
	g.waiting, g.sending = append([]member[Reply](nil), g.waiting[len(members):]...), members != nil
	return members
}

// together answers a group's requests side by side, so that they share a transaction.
func together[Request, Reply any](method func(context.Context, Request) (Reply, error)) func(context.Context, []byte) ([]byte, error) {
	return inJSON(func(ctx context.Context, requests []Request) ([]result[Reply], error) {
		results := make([]result[Reply], len(requests))
		var all sync.WaitGroup
		for i, request := range requests {
			all.Go(func() {
				if err := survive(func() (err error) { results[i].Reply, err = method(ctx, request); return err }); err != nil {
					results[i].Error = err.Error()
				}
			})
		}
		all.Wait()
		return results, nil
	})
}
