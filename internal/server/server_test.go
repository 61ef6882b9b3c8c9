package server

import (
	"crypto/tls"
	"path/filepath"
	"testing"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

func connect(t *testing.T, address string, security credentials.TransportCredentials) *grpc.ClientConn {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(security))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}

func TestOnlyTheTokensHolderGetsIn(t *testing.T) {
	ports, err := freePorts("")
	if err == nil {
		err = start(ports, "secret", filepath.Join(t.TempDir(), "log"))
	}
	if err != nil {
		t.Fatal(err)
	}
	frontend := workflowservice.NewWorkflowServiceClient(connect(t, ports[0].String(), insecure.NewCredentials()))
	for header, want := range map[string]codes.Code{"": codes.PermissionDenied, "Bearer other": codes.PermissionDenied, "Bearer secret": codes.OK} {
		ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", header)
		_, err := frontend.DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
		if status.Code(err) != want {
			t.Errorf("with %q: %v", header, err)
		}
	}
	// The other services would answer a health check from anyone who could connect.
	for _, port := range ports[1:] {
		for _, security := range []credentials.TransportCredentials{insecure.NewCredentials(), credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})} {
			_, err := grpc_health_v1.NewHealthClient(connect(t, port.String(), security)).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
			if status.Code(err) != codes.Unavailable {
				t.Errorf("%s by %s: %v", port, security.Info().SecurityProtocol, err)
			}
		}
	}
}
