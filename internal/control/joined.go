package control

import (
	"context"
	"errors"
	"time"

	"ablate/internal/join"
	"ablate/internal/link"
	"ablate/internal/planning"
	"ablate/internal/wait"
	"ablate/sweeps"
)

// Join gives the API of the coordinator that made a code.
func Join(ctx context.Context, text string, streams Streams, workloads sweeps.Workloads) (*Remote, error) {
	code, err := join.Parse(text)
	if err != nil {
		return nil, err
	}
	door := join.NewClient(code)
	home, err := door.Hello(ctx)
	return &Remote{Streams: streams, Home: home, Workloads: workloads, Call: patient(door.Call, streams), Transfer: door.Transfer, Disconnect: door.Close}, err
}

// patient lets a command that follows a sweep outlast a restart of the coordinator, or a laptop's change of network.
func patient(call link.Call, streams Streams) link.Call {
	return func(ctx context.Context, method string, request []byte) ([]byte, error) {
		for told := false; ; told = true {
			answer, err := call(ctx, method, request)
			if method != "Progress" && method != "Assign" || !errors.As(err, new(join.Unanswered)) || ctx.Err() != nil {
				return answer, err
			}
			if !told {
				planning.Notify(streams.Notices, "The coordinator is away ("+err.Error()+"); waiting for it")
			}
			wait.Sleep(ctx, time.Second, nil)
		}
	}
}
