package progress

import (
	"context"
	"slices"

	"ablate/internal/home"
	"ablate/results/store"
	"ablate/results/tabular"
)

// Status is a home at one moment.
type Status struct {
	Home        string        `json:"home"`
	Coordinator *coordinator  `json:"coordinator"` // nil if none is running
	Sweeps      []sweepStatus `json:"sweeps"`
	Workers     []worker      `json:"workers"`
}

type coordinator struct {
	Command   string `json:"command"` // run or serve
	Host      string `json:"host"`
	PID       int    `json:"pid"`
	Temporal  string `json:"temporal"`
	Dashboard string `json:"dashboard,omitempty"`
}

type sweepStatus struct {
	Name        string              `json:"name"`
	State       string              `json:"state"`
	Reason      string              `json:"reason,omitempty"`
	Synthetic   bool                `json:"synthetic"`
	Trials      int                 `json:"trials"`
	Counts      map[store.State]int `json:"counts"`
	Paused      int                 `json:"paused"`
	SecondsLeft float64             `json:"seconds_left,omitempty"`
	FileBytes   int64               `json:"file_bytes"` // of what its trials wrote
	Running     []trial             `json:"running"`
}

type trial struct {
	ID          string        `json:"id"`
	Title       string        `json:"title"`
	Step        int64         `json:"step"`
	Steps       int64         `json:"steps"`  // 0 if unknown
	Metric      string        `json:"metric"` // "" before the first report
	Value       tabular.Float `json:"value"`
	Rate        float64       `json:"rate"` // steps a second
	SecondsLeft float64       `json:"seconds_left"`
	Worker      string        `json:"worker"`
	Cells       []string      `json:"-"`
}

type worker struct {
	Name    string            `json:"name"`
	Host    string            `json:"host"`
	Slots   int               `json:"slots"`
	Busy    int               `json:"busy"`
	Devices []string          `json:"devices"`
	Refuses map[string]string `json:"refuses"`
}

// interrupted is the state of an active sweep that no coordinator is running.
const interrupted = "not running"

var states = []store.State{store.Done, store.Running, store.Queued, store.Stopped, store.Failed, store.Cancelled}

// ReadStatus covers the given sweeps. db is nil for a home with no results yet.
func ReadStatus(ctx context.Context, h home.Home, db *store.DB, sweeps []store.SweepRow) (status Status, err error) {
	status = Status{Home: string(h)}
	defer status.FillLists()
	owner, running, err := h.Owner()
	if err != nil || db == nil {
		return status, err
	}
	for _, sweep := range sweeps {
		s, err := Take(ctx, db, sweep)
		if err != nil {
			return status, err
		}
		row := describe(s, running && (owner.Standing || s.Coordinator == owner.ID))
		if row.FileBytes, _, err = db.FileBytes(ctx, sweep.Key); err != nil {
			return status, err
		}
		status.Sweeps = append(status.Sweeps, row)
	}
	if !running {
		return status, nil
	}
	status.Coordinator = &coordinator{"run", owner.Host, owner.PID, owner.Address, owner.Dashboard}
	if owner.Standing {
		status.Coordinator.Command = "serve"
	}
	status.Workers, err = readWorkers(ctx, db)
	return status, err
}

// FillLists replaces nil lists by empty ones, which JSON tells apart.
func (s *Status) FillLists() {
	s.Sweeps, s.Workers = append([]sweepStatus{}, s.Sweeps...), append([]worker{}, s.Workers...)
	for i := range s.Sweeps {
		s.Sweeps[i].Running = append([]trial{}, s.Sweeps[i].Running...)
	}
}

func describe(s Snapshot, coordinated bool) sweepStatus {
	row := sweepStatus{
		Name: s.Name, State: string(s.State), Reason: s.Reason, Synthetic: s.Synthetic,
		Trials: s.Total(), Counts: map[store.State]int{}, Paused: s.Paused,
	}
	for _, state := range states {
		row.Counts[state] = s.Counts[state]
	}
	if !coordinated {
		if s.State == store.SweepActive {
			row.State = interrupted
		}
		return row
	}
	if row.SecondsLeft = s.Left.Seconds(); s.State == store.SweepActive {
		row.State = "running"
	}
	for _, a := range s.Running {
		row.Running = append(row.Running, trial{
			a.ID, a.Title, a.Step, a.Steps, a.Metric, tabular.Float(a.Value), rate(a), left(a).Seconds(), a.Worker, runningCells(a),
		})
	}
	return row
}

func readWorkers(ctx context.Context, db *store.DB) ([]worker, error) {
	rows, err := db.Workers(ctx)
	if err != nil {
		return nil, err
	}
	attempts, err := db.RunningAttempts(ctx)
	busy := map[string]int{}
	for _, a := range attempts {
		busy[a.Worker]++
	}
	var workers []worker
	for _, w := range rows {
		slots := max(w.Slots, busy[w.Name]) // trials of several sweeps may fit beside each other
		workers = append(workers, worker{w.Name, w.Host, slots, busy[w.Name], slices.Compact(w.Devices), w.Refusals})
	}
	return workers, err
}
