package worker

import (
	"context"
	"io"

	"ablate/internal/checkpoints"
	"ablate/internal/join"
	"ablate/internal/link"
	"ablate/internal/usage"
)

// Join is Run for the coordinator that made a code, which is all that this machine needs. The SDK's log goes to log.
// If the code is revoked, the worker leaves, and says so.
func Join(ctx context.Context, code join.Code, log io.Writer, options Options) error {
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
		options.store = checkpoints.Remote(door.Transfer)
	}
	if err := Run(ctx, temporal, &link.Scheduler{Call: door.Call}, options); err != nil {
		return err
	}
	return context.Cause(door.Refused)
}
