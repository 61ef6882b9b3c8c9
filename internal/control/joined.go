package control

import (
	"context"

	"ablate/internal/join"
)

// Join gives the API of the coordinator that made a code.
func Join(ctx context.Context, text string, streams Streams) (*Remote, error) {
	code, err := join.Parse(text)
	if err != nil {
		return nil, err
	}
	door := join.NewClient(code)
	home, err := door.Hello(ctx)
	return &Remote{Streams: streams, Home: home, Call: door.Call, Disconnect: door.Close}, err
}
