// Package link connects the processes of one cluster. A call goes straight to the coordinator where that can be
// reached (direct.go). Otherwise Temporal relays it (relay.go), so that a worker needs no other address.
package link

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"ablate/internal/home"
	"ablate/internal/usage"
	"ablate/internal/wait"
)

// External reads Temporal's standard settings, from TEMPORAL_ADDRESS and the like or from their
// configuration file, and says whether they name a server.
func External() (options client.Options, named bool, err error) {
	if options, err = envconfig.LoadDefaultClientOptions(); err != nil {
		return options, false, usage.Errorf("Temporal's settings: %w", err)
	}
	options.Namespace = cmp.Or(options.Namespace, client.DefaultNamespace)
	return options, options.HostPort != "", nil
}

// Connect gives a client of the Temporal server that the home's coordinator uses, or of the external one, and a way to call the coordinator.
// Neither has to be there yet, and both find them again after a restart. The SDK's log goes to log.
func Connect(h home.Home, log io.Writer) (client.Client, Call, error) {
	options, external, err := External()
	if err != nil {
		return nil, nil, err
	}
	owner, running, err := h.Owner()
	if err != nil && !external {
		return nil, nil, err
	}
	switch embedded := running && owner.Ready && owner.Token != ""; {
	case embedded && owner.Local():
		options = Embedded(h)
	case external:
	case embedded:
		return nil, nil, usage.Errorf("the coordinator of %s runs on host %s, with a Temporal server that only that host can reach; "+
			"for several machines, start it with --open and use --join here, or set TEMPORAL_ADDRESS on all of them", h, owner.Host)
	case running && owner.Ready:
		options.HostPort, options.Namespace = owner.Address, owner.Namespace
	default:
		options = Embedded(h)
	}
	temporal, err := Open(options, log)
	if options.HostPort == embeddedHost {
		return temporal, loopback(h, func(home.Owner) bool { return true }, func(context.Context, string, []byte) ([]byte, error) {
			return nil, fmt.Errorf("none is running in %s", h)
		}), err
	}
	same := func(o home.Owner) bool { return o.Address == options.HostPort && o.Namespace == options.Namespace }
	return temporal, loopback(h, same, Caller(temporal)), err
}

// Without a checksum of ours, the SDK reads and hashes the whole binary before its first poll.
var nameBinary = sync.OnceFunc(func() { worker.SetBinaryChecksum("ablate") })

// Open makes a client that connects when it is first used.
func Open(options client.Options, log io.Writer) (client.Client, error) {
	nameBinary()
	options.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelWarn}))
	// The SDK's own pauses grow too long for a worker that must be back before its trials are given up on.
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
		MinConnectTimeout: 10 * time.Second,
	}))
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions, grpc.WithChainUnaryInterceptor(awaitHealth))
	options.ConnectionOptions.GetSystemInfoTimeout = time.Minute // the default of 5 s is too short for a busy machine
	return client.NewLazyClient(options)
}

// awaitHealth repeats a call that the server turned away because it is still starting. A server listens before it
// serves, and the SDK does not repeat its first call. Only the text tells this from a server that is away.
func awaitHealth(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	for {
		err := invoke(ctx, method, request, reply, conn, options...)
		if err == nil || !strings.Contains(err.Error(), "Frontend is not healthy yet") || !wait.Sleep(ctx, 10*time.Millisecond, nil) {
			return err
		}
	}
}

const embeddedHost = "passthrough:///coordinator"

// Embedded gives the options for the server inside the home's coordinator. Each connection asks the
// home where that is now, so the token never goes to whoever has taken the port of one that is gone.
func Embedded(h home.Home) client.Options {
	var token atomic.Value
	find := func() (home.Owner, error) {
		owner, running, err := h.Owner()
		if err == nil && (!running || !owner.Ready || !owner.Local() || owner.Token == "") {
			err = fmt.Errorf("none is running in %s", h)
		}
		if err == nil {
			token.Store(owner.Token)
		}
		return owner, err
	}
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		owner, err := find()
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, "tcp", owner.Address)
	}
	return client.Options{
		HostPort: embeddedHost,
		Credentials: client.NewAPIKeyDynamicCredentials(func(context.Context) (string, error) {
			if token.Load() == nil {
				if _, err := find(); err != nil {
					return "", err
				}
			}
			return token.Load().(string), nil
		}),
		ConnectionOptions: client.ConnectionOptions{TLSDisabled: true, DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)}},
	}
}
