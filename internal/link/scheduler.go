package link

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"ablate/internal/protocol"
)

const workerPrefix = "Worker."

// ForWorkers reports whether a method is one that workers call. All others are of the control API.
func ForWorkers(method string) bool { return strings.HasPrefix(method, workerPrefix) }

// Scheduler is the coordinator as a worker in another process sees it. It implements protocol.Scheduler.
type Scheduler struct {
	Call Call

	mu      sync.Mutex
	waiting []*commit
	sending bool
}

func ask[Reply any](ctx context.Context, l *Scheduler, method string, request any) (reply Reply, err error) {
	encoded, err := json.Marshal(request)
	if err == nil {
		encoded, err = l.Call(ctx, workerPrefix+method, encoded)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &reply)
	}
	return reply, err
}

func (l *Scheduler) Announce(ctx context.Context, w protocol.Worker) (protocol.WorkList, error) {
	return ask[protocol.WorkList](ctx, l, "Announce", w)
}

func (l *Scheduler) Define(ctx context.Context, active protocol.ActiveSweep) (protocol.Definition, error) {
	return ask[protocol.Definition](ctx, l, "Define", active)
}

func (l *Scheduler) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	return ask[protocol.Assignment](ctx, l, "Claim", claim)
}

func (l *Scheduler) Keep(ctx context.Context, files protocol.Files) error {
	ctx, cancel := context.WithTimeout(ctx, protocol.CallLimit)
	defer cancel()
	_, err := ask[struct{}](ctx, l, "Keep", files)
	return err
}

const (
	// linger is how long a batch waits for those of the worker's other attempts, which are due at the same moment.
	linger = 20 * time.Millisecond
	// groupBytes keeps a call of several batches under Temporal's limit of 2 MiB.
	groupBytes = 3 << 19
)

// commit is a batch on its way.
type commit struct {
	batch  json.RawMessage
	result chan committed
}

type committed struct {
	Verdict protocol.Verdict `json:",omitempty"`
	Error   string           `json:",omitempty"`
}

// Commit sends the batches of all attempts together, one call at a time. So calls grow with workers, and not with trials.
func (l *Scheduler) Commit(_ context.Context, batch protocol.Batch) (protocol.Verdict, error) {
	encoded, err := json.Marshal(batch)
	if err != nil {
		return "", err
	}
	mine := &commit{encoded, make(chan committed, 1)}
	l.mu.Lock()
	if l.waiting = append(l.waiting, mine); !l.sending {
		l.sending = true
		if batch.End == nil && batch.Checkpoints == nil {
			time.AfterFunc(linger, l.send)
		} else {
			go l.send()
		}
	}
	l.mu.Unlock()
	result := <-mine.result
	if result.Error != "" {
		return "", errors.New(result.Error)
	}
	return result.Verdict, nil
}

func (l *Scheduler) send() {
	for group := l.take(groupBytes); len(group) > 0; group = l.take(groupBytes) {
		batches := make([]json.RawMessage, len(group))
		for i, c := range group {
			batches[i] = c.batch
		}
		ctx, cancel := context.WithTimeout(context.Background(), protocol.CallLimit)
		results, err := ask[[]committed](ctx, l, "Commit", batches)
		if cancel(); err != nil || len(results) != len(group) {
			l.mu.Lock()
			group, l.waiting = append(group, l.waiting...), nil // they would only wait as long again
			l.mu.Unlock()
			results = nil
		}
		for i, c := range group {
			if results == nil {
				c.result <- committed{Error: fmt.Sprint("committing: ", err)}
			} else {
				c.result <- results[i]
			}
		}
	}
}

// take gives the oldest batches that fit into so many bytes, and at least one. With none, sending has ended.
func (l *Scheduler) take(room int) (group []*commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.waiting {
		if room -= len(c.batch); room < 0 && group != nil {
			break
		}
		group = append(group, c)
	}
	l.waiting, l.sending = append([]*commit(nil), l.waiting[len(group):]...), group != nil
	return group
}

// Answer passes the calls of a Scheduler to the real one, and all others to control.
func Answer(s protocol.Scheduler, control Call) Call {
	methods := map[string]func(context.Context, []byte) ([]byte, error){
		"Announce": inJSON(s.Announce), "Define": inJSON(s.Define), "Claim": inJSON(s.Claim),
		"Keep": inJSON(func(ctx context.Context, files protocol.Files) (struct{}, error) {
			return struct{}{}, s.Keep(ctx, files)
		}),
		"Commit": inJSON(func(ctx context.Context, batches []protocol.Batch) ([]committed, error) {
			results := make([]committed, len(batches))
			var all sync.WaitGroup // side by side, so that they share a transaction
			for i, batch := range batches {
				all.Go(func() {
					if err := survive(func() (err error) { results[i].Verdict, err = s.Commit(ctx, batch); return err }); err != nil {
						results[i].Error = err.Error()
					}
				})
			}
			all.Wait()
			return results, nil
		}),
	}
	return func(ctx context.Context, name string, request []byte) (answer []byte, err error) {
		if !ForWorkers(name) {
			return control(ctx, name, request)
		}
		method := methods[strings.TrimPrefix(name, workerPrefix)]
		if method == nil {
			return nil, fmt.Errorf("it knows no %s; is it of another release?", name)
		}
		err = survive(func() (err error) { answer, err = method(ctx, request); return err })
		return answer, err
	}
}

// survive keeps a fault in one call from ending every sweep.
func survive(call func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the coordinator failed: %v", fault)
		}
	}()
	return call()
}

func inJSON[Request, Reply any](method func(context.Context, Request) (Reply, error)) func(context.Context, []byte) ([]byte, error) {
	return func(ctx context.Context, encoded []byte) ([]byte, error) {
		var request Request
		if err := json.Unmarshal(encoded, &request); err != nil {
			return nil, err
		}
		reply, err := method(ctx, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply)
	}
}
