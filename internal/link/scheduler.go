package link

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"ablate/internal/protocol"
)

const workerPrefix = "Worker."

// ForWorkers reports whether a method is one that workers call. All others are of the control API.
func ForWorkers(method string) bool { return strings.HasPrefix(method, workerPrefix) }

// Scheduler is the coordinator as a worker in another process sees it. It implements protocol.Scheduler.
type Scheduler struct {
	Call Call

	claims  group[protocol.Assignment]
	commits group[protocol.Verdict]
	bulk    group[protocol.Verdict] // large batches, which on a slow line would keep the others from being heard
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

func (l *Scheduler) Code(ctx context.Context, hashes []string) (map[string][]byte, error) {
	return ask[map[string][]byte](ctx, l, "Code", hashes)
}

func (l *Scheduler) Claim(ctx context.Context, claim protocol.Claim) (protocol.Assignment, error) {
	if claim.Shared { // it is answered at once, and must not wait behind those that are not
		return ask[protocol.Assignment](ctx, l, "Claim", claim)
	}
	return l.claims.ask(l, "Claims", claim, linger)
}

func (l *Scheduler) Keep(ctx context.Context, files protocol.Files) error {
	ctx, cancel := context.WithTimeout(ctx, protocol.CallLimit)
	defer cancel()
	_, err := ask[struct{}](ctx, l, "Keep", files)
	return err
}

func (l *Scheduler) Commit(_ context.Context, batch protocol.Batch) (protocol.Verdict, error) {
	if len(batch.Log)+40*len(batch.Points) > 64<<10 || batch.Media != nil {
		return l.bulk.ask(l, "Commit", batch, linger)
	}
	if batch.End != nil || batch.Checkpoints != nil {
		return l.commits.ask(l, "Commit", batch, 0)
	}
	return l.commits.ask(l, "Commit", batch, linger)
}

// Answer passes the calls of a Scheduler to the real one, and all others to control.
func Answer(s protocol.Scheduler, control Call) Call {
	methods := map[string]func(context.Context, []byte) ([]byte, error){
		"Announce": inJSON(s.Announce), "Define": inJSON(s.Define), "Code": inJSON(s.Code), "Claim": inJSON(s.Claim),
		"Keep": inJSON(func(ctx context.Context, files protocol.Files) (struct{}, error) {
			return struct{}{}, s.Keep(ctx, files)
		}),
		"Claims": together(s.Claim), "Commit": together(s.Commit),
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
