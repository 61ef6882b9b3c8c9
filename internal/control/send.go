package control

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"ablate/internal/disk"
	"ablate/internal/planning"
	"ablate/internal/spelling"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/plan"
	"ablate/sweeps/snapshot"
)

// Stored implements API.
func (l *Local) Stored(ctx context.Context, name string) (sweeps.Stored, error) {
	stored, err := planning.Sources(ctx, l.Workloads, l.Home, l.Notices).Stored(name)
	if stored == nil {
		return sweeps.Stored{}, err
	}
	stored.Data = nil // it can be large, and is of no use without the data
	return *stored, err
}

// AddCode implements API.
func (l *Local) AddCode(ctx context.Context, contents [][]byte, wanted []string) (lacking []string, err error) {
	if err := l.Create(); err != nil {
		return nil, err
	}
	if err := l.DB.Update(func(tx *store.Tx) error { return tx.AddContents(contents) }); err != nil {
		return nil, err
	}
	return l.DB.Lacking(ctx, wanted)
}

func (r *Remote) Stored(ctx context.Context, name string) (sweeps.Stored, error) {
	return ask[sweeps.Stored](ctx, r, "Stored", name)
}

func (r *Remote) AddCode(ctx context.Context, contents [][]byte, wanted []string) ([]string, error) {
	return ask[[]string](ctx, r, "AddCode", contents, wanted)
}

// complete adds what the coordinator needs to plan a request of this host's. Through Temporal, which carries little,
// that is only the way to find the same files on its own. It returns the code that goes with the request, if any.
func (r *Remote) complete(ctx context.Context, request *Request) (code *snapshot.Snapshot, err error) {
	request.Dir, _ = os.Getwd() // without one, only absolute paths mean anything
	if r.Transfer == nil {
		request.Hash, _ = disk.Hash(request.Sweep) // it need not be a file
		return nil, nil
	}
	request.Sent, err = plan.Send(ctx, request.Request, plan.Sources{
		Workloads: r.Workloads, Notify: func(text string) { planning.Notify(r.Notices, text) },
		Stored: func(name string) (*sweeps.Stored, error) {
			stored, err := r.Stored(ctx, name)
			if stored.Definition == nil {
				return nil, err
			}
			return &stored, err
		},
	})
	if request.Sent == nil {
		return nil, err
	}
	return request.Sent.Code, nil
}

// sendCode sends nothing again that has arrived before a break.
func (r *Remote) sendCode(ctx context.Context, code *snapshot.Snapshot, root string) error {
	lacking, err := r.AddCode(ctx, nil, code.Hashes())
	for rest := lacking; len(rest) > 0 && err == nil; {
		var batch map[string][]byte
		if batch, err = code.Batch(rest); err == nil {
			_, err = r.AddCode(ctx, slices.Collect(maps.Values(batch)), nil)
		}
		rest = rest[len(batch):]
	}
	if err == nil && len(lacking) > 0 {
		planning.Notify(r.Notices, fmt.Sprintf("Sent %s of code. Data is not sent: a worker finds it at %s, or under its --data-root",
			spelling.Counted(len(lacking), "file"), root))
	}
	return err
}
