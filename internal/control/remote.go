package control

import (
	"cmp"
	"context"

	"ablate/internal/checkpoints"
	"ablate/internal/link"
	"ablate/internal/progress"
	"ablate/results/store"
	"ablate/sweeps"
)

// Remote is the API of a coordinator on another host. It is its own store.Reader.
type Remote struct {
	Streams
	Home       string
	Call       link.Call
	Transfer   checkpoints.Transfer // nil through Temporal
	Workloads  sweeps.Workloads     // needed with Transfer
	Disconnect func()
}

// invoke calls a method of API or store.Reader. results point to where all but its error go.
func (r *Remote) invoke(ctx context.Context, method string, args []any, results ...any) error {
	request, err := encode(args)
	if err != nil {
		return err
	}
	encoded, err := r.Call(ctx, method, request)
	if err != nil {
		return err
	}
	var answer reply
	if err := decode(encoded, append([]any{&answer}, results...)); err != nil {
		return err
	}
	if len(answer.Notices) > 0 {
		_, _ = r.Notices.Write(answer.Notices) // a lost notice is no reason to stop
	}
	if len(answer.Out) > 0 {
		_, err = r.Out.Write(answer.Out)
	}
	return cmp.Or(answer.Failure.err(), err)
}

func ask[Result any](ctx context.Context, r *Remote, method string, args ...any) (result Result, err error) {
	err = r.invoke(ctx, method, args, &result)
	return result, err
}

func (r *Remote) Plan(ctx context.Context, request PlanRequest) error {
	if _, err := r.complete(ctx, &request.Request); err != nil {
		return err
	}
	return r.invoke(ctx, "Plan", []any{request})
}

func (r *Remote) Submit(ctx context.Context, request SubmitRequest) (Submitted, error) {
	code, err := r.complete(ctx, &request.Request)
	if err == nil && code != nil {
		err = r.sendCode(ctx, code, code.Root(request.Sent.Dir))
	}
	if err != nil {
		return Submitted{}, err
	}
	return ask[Submitted](ctx, r, "Submit", request)
}

func (r *Remote) Status(ctx context.Context, names []string) (progress.Status, error) {
	status, err := ask[progress.Status](ctx, r, "Status", names)
	status.FillLists() // gob turns an empty list into nil
	return status, err
}

func (r *Remote) Definition(ctx context.Context, sweep int64) (definition, manifest []byte, err error) {
	err = r.invoke(ctx, "Definition", []any{sweep}, &definition, &manifest)
	return definition, manifest, err
}

func (r *Remote) HomePath() string { return r.Home }

func (r *Remote) Reader() (store.Reader, error) { return r, nil }

func (r *Remote) Assign(ctx context.Context, sweep int64) (Coordinator, error) {
	return ask[Coordinator](ctx, r, "Assign", sweep)
}

func (r *Remote) Progress(ctx context.Context, query progress.Query) (progress.Update, error) {
	return ask[progress.Update](ctx, r, "Progress", query)
}

func (r *Remote) Outcome(ctx context.Context, sweep store.SweepRow) error {
	return r.invoke(ctx, "Outcome", []any{sweep})
}

func (r *Remote) Steer(ctx context.Context, request SteerRequest) error {
	return r.invoke(ctx, "Steer", []any{request})
}

func (r *Remote) Remove(ctx context.Context, names []string) error {
	return r.invoke(ctx, "Remove", []any{names})
}

func (r *Remote) Ready(ctx context.Context) error {
	return r.invoke(ctx, "Ready", nil)
}

func (r *Remote) Sweeps(ctx context.Context) ([]store.SweepRow, error) {
	return ask[[]store.SweepRow](ctx, r, "Sweeps")
}

func (r *Remote) FindSweep(ctx context.Context, name string) (store.SweepRow, error) {
	return ask[store.SweepRow](ctx, r, "FindSweep", name)
}

func (r *Remote) Results(ctx context.Context, sweep int64, ids []string) ([]store.Result, error) {
	return ask[[]store.Result](ctx, r, "Results", sweep, ids)
}

func (r *Remote) ValuesAtBest(ctx context.Context, sweep int64, metric string, highest bool, only []string) (map[int64]map[string]float64, error) {
	return ask[map[int64]map[string]float64](ctx, r, "ValuesAtBest", sweep, metric, highest, only)
}

func (r *Remote) LatestTexts(ctx context.Context, sweep int64, trials []int64) ([]store.LatestText, error) {
	return ask[[]store.LatestText](ctx, r, "LatestTexts", sweep, trials)
}

func (r *Remote) Robustness(ctx context.Context, sweep int64) (map[int64][]store.Robustness, error) {
	return ask[map[int64][]store.Robustness](ctx, r, "Robustness", sweep)
}

func (r *Remote) FindTrial(ctx context.Context, prefix string) (store.Trial, error) {
	return ask[store.Trial](ctx, r, "FindTrial", prefix)
}

func (r *Remote) SweepsOf(ctx context.Context, trial int64) ([]string, error) {
	return ask[[]string](ctx, r, "SweepsOf", trial)
}

func (r *Remote) Curves(ctx context.Context, trial int64, metrics []string, from, to int64) ([]store.Curve, error) {
	return ask[[]store.Curve](ctx, r, "Curves", trial, metrics, from, to)
}

func (r *Remote) Media(ctx context.Context, trial, to int64) ([]store.Medium, error) {
	return ask[[]store.Medium](ctx, r, "Media", trial, to)
}

func (r *Remote) Medium(ctx context.Context, trial int64, name string, to int64) (store.Medium, error) {
	return ask[store.Medium](ctx, r, "Medium", trial, name, to)
}

func (r *Remote) History(ctx context.Context, trial int64) ([]store.AttemptRecord, error) {
	return ask[[]store.AttemptRecord](ctx, r, "History", trial)
}

func (r *Remote) Logs(ctx context.Context, trial int64) ([]store.Log, error) {
	return ask[[]store.Log](ctx, r, "Logs", trial)
}
