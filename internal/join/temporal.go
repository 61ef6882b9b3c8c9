package join

import (
	"context"
	"net"
	"reflect"
	"strings"

	"go.temporal.io/api/serviceerror"
	api "go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// workerCalls is all of Temporal's API that passes the door, whatever the code: taking trials, and saying how they go.
var workerCalls = map[string]bool{
	"GetSystemInfo": true, "DescribeNamespace": true, "RecordWorkerHeartbeat": true, "ShutdownWorker": true,
	"PollActivityTaskQueue": true, "RecordActivityTaskHeartbeat": true,
	"RespondActivityTaskCompleted": true, "RespondActivityTaskFailed": true, "RespondActivityTaskCanceled": true,
}

// trialQueues starts the name of each sweep's task queue, and not that of the coordinator's own.
const trialQueues = "ablate/"

// PassTemporal passes workers' calls on to the coordinator's Temporal server and namespace, with its credentials.
func (d *Door) PassTemporal(temporal client.Client, namespace string) {
	service := api.WorkflowService_ServiceDesc.ServiceName
	pass := func(_ any, stream grpc.ServerStream) error {
		path, _ := grpc.MethodFromServerStream(stream)
		name := strings.TrimPrefix(path, "/"+service+"/")
		if !workerCalls[name] {
			return status.Errorf(codes.PermissionDenied, "a join code does not allow %s", path)
		}
		method := reflect.ValueOf(temporal.WorkflowService()).MethodByName(name)
		request := reflect.New(method.Type().In(1).Elem()).Interface().(proto.Message)
		if err := stream.RecvMsg(request); err != nil {
			return err
		}
		if poll, ok := request.(*api.PollActivityTaskQueueRequest); ok && !strings.HasPrefix(poll.GetTaskQueue().GetName(), trialQueues) {
			return status.Error(codes.PermissionDenied, "a join code allows only the task queues of sweeps")
		}
		if describe, ok := request.(*api.DescribeNamespaceRequest); ok {
			describe.Id = ""
		}
		if field := request.ProtoReflect().Descriptor().Fields().ByName("namespace"); field != nil {
			request.ProtoReflect().Set(field, protoreflect.ValueOfString(namespace))
		}
		results := method.Call([]reflect.Value{reflect.ValueOf(stream.Context()), reflect.ValueOf(request)})
		if err, failed := results[1].Interface().(error); failed {
			return serviceerror.ToStatus(err).Err()
		}
		return stream.SendMsg(results[0].Interface())
	}
	d.Handle(Worker, "POST /"+service+"/", grpc.NewServer(grpc.UnknownServiceHandler(pass)))
}

// Temporal gives the options for a client that goes through the door.
func (c *Client) Temporal() client.Options {
	dial := func(ctx context.Context, _ string) (net.Conn, error) { return c.dial(ctx, "h2") }
	return client.Options{
		HostPort:    "passthrough:///coordinator",
		Credentials: client.NewAPIKeyStaticCredentials(c.secret()),
		// dial has done the TLS.
		ConnectionOptions: client.ConnectionOptions{TLSDisabled: true, DialOptions: []grpc.DialOption{grpc.WithContextDialer(dial)}},
	}
}
