package server

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/server/common/rpc/interceptor"
	"google.golang.org/grpc"

	"ablate/internal/link"
)

// starting is a frontend behind Temporal's own health check, which turns away its first few calls.
type starting struct {
	workflowservice.UnimplementedWorkflowServiceServer
	health interceptor.HealthInterceptor
	calls  atomic.Int32
}

func (s *starting) intercept(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	s.health.SetHealthy(s.calls.Add(1) > 3)
	reply, err := s.health.Intercept(ctx, request, info, handler)
	return reply, serviceerror.ToStatus(err).Err()
}

func (*starting) DescribeTaskQueue(context.Context, *workflowservice.DescribeTaskQueueRequest) (*workflowservice.DescribeTaskQueueResponse, error) {
	return &workflowservice.DescribeTaskQueueResponse{}, nil
}

func TestAServerThatIsStillStartingIsWaitedFor(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	frontend := &starting{}
	server := grpc.NewServer(grpc.UnaryInterceptor(frontend.intercept))
	workflowservice.RegisterWorkflowServiceServer(server, frontend)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	temporal, err := link.Open(client.Options{HostPort: listener.Addr().String()}, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	defer temporal.Close()
	if _, _, err := link.Find(t.Context(), temporal, link.Brief); err != nil {
		t.Error(err)
	}
}
