package worker

import (
	"context"
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"

	"ablate/internal/checkpoints"
	"ablate/internal/content"
	"ablate/internal/disk"
	"ablate/internal/join"
	"ablate/internal/link"
	"ablate/internal/protocol"
	"ablate/internal/usage"
)

// Join is Run for the coordinator that made a code, which is all that this machine needs. The SDK's log goes to log.
// If the code is revoked, the worker leaves, and says so.
func Join(ctx context.Context, code join.Code, log io.Writer, options Options) error {
	limit, err := disk.CacheLimit()
	if err != nil {
		return err
	}
	cache := content.Cache{Dir: filepath.Join(options.Cache, "content"), Limit: limit}
	door := join.NewClient(code)
	if _, err := door.Hello(ctx); usage.Is(err) { // a coordinator that is only away is waited for
		return err
	}
	temporal, err := link.Open(door.Temporal(), log)
	if err != nil {
		return err
	}
	defer temporal.Close()
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	defer context.AfterFunc(door.Refused, leave)()
	if options.Checkpoints == "" {
		options.store = checkpoints.Remote(door.Transfer, cache)
	}
	defer cache.Trim()
	if err := Run(ctx, temporal, joined{&link.Scheduler{Call: door.Call}, door, cache, options.Notify}, options); err != nil {
		return err
	}
	return context.Cause(door.Refused)
}

// joined is a scheduler that also has the files of its sweeps.
type joined struct {
	*link.Scheduler
	door   *join.Client
	cache  content.Cache
	notify func(string)
}

// Fetch becomes sweeps.Host.Fetch.
func (j joined) Fetch(ctx context.Context, active protocol.ActiveSweep, sizes map[string]int64) (dir string, err error) {
	sweep, _ := json.Marshal(active) // it holds only text
	return j.cache.Fetch(ctx, func(ctx context.Context, name string, from int64) (io.ReadCloser, error) {
		return checkpoints.Download(ctx, j.door.Transfer, "/content/"+name+"?sweep="+url.QueryEscape(string(sweep))+"&", from)
	}, sizes, j.notify)
}
