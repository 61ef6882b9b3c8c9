package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.temporal.io/sdk/client"

	"ablate/internal/checkpoints"
	"ablate/internal/control"
	"ablate/internal/join"
	"ablate/internal/link"
	"ablate/internal/usage"
)

// bindDoor takes the port by which others join. Unless it is to be open, that is on loopback, where a tunnel can reach it.
func (c *Coordinator) bindDoor() (err error) {
	owner := &c.lock.Owner
	if c.door, err = join.Listen(c.Home, cmp.Or(c.Open, "127.0.0.1:0"), owner.Door); err != nil && c.Open != "" {
		return usage.Errorf("--open: %w", err)
	} else if err != nil {
		return err
	}
	owner.Door, owner.Open = c.door.Address(), c.Open != ""
	return nil
}

// serveDoor says what each role may ask, and answers until ctx ends.
func (c *Coordinator) serveDoor(ctx context.Context) {
	local := &control.Local{Home: c.Home, Workloads: c.Workloads, DB: c.DB}
	calls := link.Handler(link.Answer(guard{&archiver{Scheduler: c.scheduler, c: c}}, control.Handler(local)))
	c.door.Handle(join.Worker, "POST /call/{method}", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if link.ForWorkers(r.PathValue("method")) || join.Allow(w, r, join.Submitter) {
			calls.ServeHTTP(w, r)
		}
	}))
	c.door.PassTemporal(c.temporal, cmp.Or(c.self.Namespace, client.DefaultNamespace))
	relay := &checkpoints.Relay{Store: c.checkpoints, InUse: func(ctx context.Context, key string) (bool, error) {
		used, err := c.DB.ObjectsInUse(ctx, key)
		return slices.Contains(used, key), err
	}}
	for pattern, handle := range relay.Routes() {
		c.door.Handle(join.Worker, pattern, join.Answer(handle))
	}
	c.door.Handle(join.Submitter, control.FilesRoute, join.Answer(local.ServeFiles))
	c.door.Handle(join.Worker, "GET /content/{name}", join.Answer((&supplier{c: c}).serve))
	go c.door.Serve()
	c.background.Go(func() {
		<-ctx.Done()
		relay.Close()
	})
	if c.Open != "" {
		c.Notify(fmt.Sprintf("Open at %s; `ablate invite` prints a code to join by", strings.Join(join.Addresses(c.self.Door), ", ")))
	}
}
