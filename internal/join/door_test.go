package join

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.temporal.io/api/taskqueue/v1"
	api "go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"google.golang.org/grpc"

	"ablate/internal/home"
	"ablate/internal/usage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) (*Door, func(Role, time.Duration) *Client) {
	h := home.Home(t.TempDir())
	door, err := Listen(h, "127.0.0.1:0", "")
	check(t, err)
	go door.Serve()
	t.Cleanup(door.Close)
	return door, func(role Role, lifetime time.Duration) *Client {
		code, err := Invite(h, role, []string{"unix:" + t.TempDir() + "/none", door.Address()}, lifetime)
		check(t, err)
		code, err = Parse(code.Text())
		check(t, err)
		return NewClient(code)
	}
}

func TestTheHomeDecidesWhatACodeAllows(t *testing.T) {
	door, invite := open(t)
	door.Handle(Submitter, "POST /call/Submit", Answer(func(w http.ResponseWriter, _ *http.Request) error {
		_, err := io.WriteString(w, "stored")
		return err
	}))
	relabelled := invite(Worker, 0)
	relabelled.code.Role = Submitter
	for want, c := range map[string]*Client{"worker's code": relabelled, "expired": invite(Submitter, -time.Second)} {
		if _, err := c.Call(t.Context(), "Submit", nil); !usage.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if answer, err := invite(Submitter, time.Hour).Call(t.Context(), "Submit", nil); string(answer) != "stored" {
		t.Errorf("got %q, %v", answer, err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	time.Sleep(time.Millisecond)
	return len(p), nil
}

func TestRevokingEndsTransfers(t *testing.T) {
	door, invite := open(t)
	door.recheck = 10 * time.Millisecond
	for _, method := range []string{http.MethodGet, http.MethodPut} {
		c := invite(Worker, 0)
		door.Handle(Worker, method+" /large", Answer(func(w http.ResponseWriter, r *http.Request) (err error) {
			if err = Revoke(door.home, c.code.ID()); err != nil {
				t.Error(err)
			} else if _, err = io.Copy(io.Discard, r.Body); err == nil {
				_, err = io.Copy(w, endless{})
			}
			return err
		}))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		answer, err := c.Transfer(ctx, method, "/large", map[string]io.Reader{http.MethodPut: endless{}}[method])
		if err == nil {
			_, err = io.Copy(io.Discard, answer)
		}
		if err == nil || ctx.Err() != nil {
			t.Errorf("%s ended with %v", method, err)
		}
		cancel()
	}
}

func TestAnyTypoIsNoticed(t *testing.T) {
	_, invite := open(t)
	text := invite(Worker, 0).code.Text()
	for i := range len(text) - 1 { // the last letter has spare bits
		for _, typo := range []string{text[:i], text[:i] + text[i+1:], text[:i] + map[bool]string{true: "b", false: "a"}[text[i] == 'a'] + text[i+1:]} {
			if code, err := Parse(typo); !usage.Is(err) && code.Text() != text {
				t.Errorf("%s: got %v", typo, err)
			}
		}
	}
}

type temporalOf struct {
	client.Client
	service api.WorkflowServiceClient
}

func (c temporalOf) WorkflowService() api.WorkflowServiceClient { return c.service }

// echo answers a poll with its namespace. Any other call that reached it would panic.
type echo struct{ api.WorkflowServiceClient }

func (echo) PollActivityTaskQueue(_ context.Context, r *api.PollActivityTaskQueueRequest, _ ...grpc.CallOption) (*api.PollActivityTaskQueueResponse, error) {
	return &api.PollActivityTaskQueueResponse{WorkflowNamespace: r.Namespace}, nil
}

func TestOnlyAWorkersCallsReachTemporal(t *testing.T) {
	door, invite := open(t)
	door.PassTemporal(temporalOf{service: echo{}}, "lab")
	temporal, err := client.NewLazyClient(invite(Submitter, 0).Temporal())
	check(t, err)
	defer temporal.Close()
	poll := func(queue string) (*api.PollActivityTaskQueueResponse, error) {
		return temporal.WorkflowService().PollActivityTaskQueue(t.Context(), &api.PollActivityTaskQueueRequest{Namespace: "other", TaskQueue: &taskqueue.TaskQueue{Name: queue}})
	}
	if task, err := poll(trialQueues + "s"); task.GetWorkflowNamespace() != "lab" {
		t.Errorf("got %v, %v", task, err)
	}
	if _, err := poll("ablate-coordinator"); err == nil || !strings.Contains(err.Error(), "only the task queues") {
		t.Errorf("got %v", err)
	}
	service := reflect.ValueOf(temporal.WorkflowService())
	for _, described := range api.WorkflowService_ServiceDesc.Methods {
		if method := service.MethodByName(described.MethodName); !workerCalls[described.MethodName] {
			err, _ := method.Call([]reflect.Value{reflect.ValueOf(t.Context()), reflect.New(method.Type().In(1).Elem())})[1].Interface().(error)
			if err == nil || !strings.Contains(err.Error(), "does not allow") {
				t.Errorf("%s: got %v", described.MethodName, err)
			}
		}
	}
}
