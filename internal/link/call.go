package link

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"

	"ablate/internal/protocol"
)

// Queue is the task queue of the coordinator. A Temporal namespace has one coordinator.
const Queue = "ablate-coordinator"

// errUnanswered stands for the many ways in which Temporal says that nobody took a call.
var errUnanswered = errors.New("no answer from it")

// Call carries one call to the coordinator: a worker's, or one of the control API.
type Call func(ctx context.Context, method string, request []byte) (answer []byte, err error)

// Refusal is an error that came from the coordinator itself.
type Refusal struct {
	Status int // of HTTP; 0 through Temporal
	Text   string
}

func (r Refusal) Error() string { return r.Text }

// call asks the coordinator once, with a standalone activity.
func call[Reply any](ctx context.Context, temporalClient client.Client, limit time.Duration, name string, args ...any) (reply Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	deadline, _ := ctx.Deadline()
	handle, err := temporalClient.ExecuteActivity(ctx, client.StartActivityOptions{
		ID: name + "-" + rand.Text(), TaskQueue: Queue,
		ScheduleToCloseTimeout: max(time.Until(deadline), time.Second),
		RetryPolicy:            &temporal.RetryPolicy{MaximumAttempts: 1},
	}, name, args...)
	if err != nil {
		return reply, err
	}
	err = handle.Get(ctx, &reply)
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return reply, Refusal{Text: failure.Message()}
	}
	if err != nil && (ctx.Err() != nil || temporal.IsTimeoutError(err)) {
		err = errUnanswered
	}
	return reply, err
}

func answer[Request, Reply any](w worker.ActivityRegistry, name string, handler func(context.Context, Request) (Reply, error)) {
	w.RegisterActivityWithOptions(handler, activity.RegisterOptions{Name: name})
}

// Identity is how a coordinator introduces itself.
type Identity struct {
	Host string
	Home string
}

// AnswerHello makes a worker on Queue say who it is.
func AnswerHello(w worker.ActivityRegistry, self Identity) {
	answer(w, "Hello", func(context.Context, struct{}) (Identity, error) { return self, nil })
}

// Hello asks who the coordinator is. An answer also proves that calls get through.
func Hello(ctx context.Context, temporalClient client.Client) (Identity, error) {
	return call[Identity](ctx, temporalClient, protocol.CallLimit, "Hello", struct{}{})
}

// Brief is how long to wait for a coordinator that has probably gone.
const Brief = 3 * time.Second

// Find looks for a coordinator that answers within that time. The error is for a Temporal server that does not answer.
func Find(ctx context.Context, temporalClient client.Client, patience time.Duration) (found Identity, ok bool, err error) {
	limited, cancel := context.WithTimeout(ctx, protocol.CallLimit)
	defer cancel()
	queue, err := temporalClient.DescribeTaskQueue(limited, Queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil || len(queue.GetPollers()) == 0 {
		return found, false, err
	}
	// Temporal lists a poller for minutes after it has gone.
	ctx, cancel = context.WithTimeout(ctx, patience)
	defer cancel()
	found, err = Hello(ctx, temporalClient)
	return found, err == nil, nil
}
