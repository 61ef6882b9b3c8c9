package control

import (
	"context"

	"ablate/internal/join"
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
	return &Remote{Streams: streams, Home: home, Workloads: workloads, Call: door.Call, Transfer: door.Transfer, Disconnect: door.Close}, err
}
