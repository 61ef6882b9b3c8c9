package store

import "context"

// Reader is all that tables, figures and the dashboard read. DB implements it, and so can a client on another host:
// every argument and result is a plain value that gob can encode.
type Reader interface {
	Sweeps(ctx context.Context) ([]SweepRow, error)
	FindSweep(ctx context.Context, name string) (SweepRow, error)
	Definition(ctx context.Context, sweep int64) (definition, manifest []byte, err error)
	Results(ctx context.Context, sweep int64, ids []string) ([]Result, error)
	ValuesAtBest(ctx context.Context, sweep int64, metric string, highest bool) (map[int64]map[string]float64, error)
	LatestTexts(ctx context.Context, sweep int64, trials []int64) ([]LatestText, error)
	Robustness(ctx context.Context, sweep int64) (map[int64][]Robustness, error)

	FindTrial(ctx context.Context, prefix string) (Trial, error)
	SweepsOf(ctx context.Context, trial int64) ([]string, error)
	Curves(ctx context.Context, trial int64, metrics []string, from, to int64) ([]Curve, error)
	Media(ctx context.Context, trial, to int64) ([]Medium, error)
	Medium(ctx context.Context, trial int64, name string, to int64) (Medium, error)
	History(ctx context.Context, trial int64) ([]AttemptRecord, error)
	Logs(ctx context.Context, trial int64) ([]Log, error)
}
