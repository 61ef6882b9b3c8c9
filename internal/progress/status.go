package progress

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ablate/internal/home"
	"ablate/results/grid"
	"ablate/results/store"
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
	Trials      int                 `json:"trials"`
	Counts      map[store.State]int `json:"counts"`
	Paused      int                 `json:"paused"`
	SecondsLeft float64             `json:"seconds_left,omitempty"`
	Running     []trial             `json:"running"`
}

type trial struct {
	ID     string `json:"id"`
	Step   int64  `json:"step"`
	Worker string `json:"worker"`
	cells  []string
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
func ReadStatus(ctx context.Context, h home.Home, db *store.DB, sweeps []store.Sweep) (Status, error) {
	status := Status{Home: string(h), Sweeps: []sweepStatus{}, Workers: []worker{}}
	owner, running, err := h.Owner()
	if err != nil || db == nil {
		return status, err
	}
	for _, sweep := range sweeps {
		s, err := Take(ctx, db, sweep)
		if err != nil {
			return status, err
		}
		status.Sweeps = append(status.Sweeps, describe(s, running && (owner.Standing || s.Coordinator == owner.ID)))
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

func describe(s Snapshot, attended bool) sweepStatus {
	row := sweepStatus{
		Name: s.Name, State: string(s.State), Reason: s.Reason, Trials: s.Total(), Counts: s.Counts, Paused: s.Paused, Running: []trial{},
	}
	for _, state := range states {
		row.Counts[state] += 0
	}
	if !attended {
		if s.State == store.SweepActive {
			row.State = interrupted
		}
		return row
	}
	if row.SecondsLeft = s.Left.Seconds(); s.State == store.SweepActive {
		row.State = "running"
	}
	for _, a := range s.Running {
		row.Running = append(row.Running, trial{a.ID, a.Step, a.Worker, runningCells(a)})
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
	workers := []worker{}
	for _, w := range rows {
		workers = append(workers, worker{w.Name, w.Host, len(w.Devices), busy[w.Name], slices.Compact(w.Devices), w.Refusals})
	}
	return workers, err
}

// Write prints the status. CSV holds only the sweeps.
func (s Status) Write(out io.Writer, format grid.Format) error {
	switch format {
	case grid.JSON:
		return grid.WriteJSON(out, s)
	case grid.CSV:
		return s.sweepsGrid().Write(out, format)
	}
	if _, err := fmt.Fprintln(out, grid.Visible(s.headline())); err != nil {
		return err
	}
	for _, g := range []*grid.Grid{s.sweepsGrid(), s.runningGrid(), s.workersGrid()} {
		if len(g.Rows) == 0 {
			continue
		}
		if _, err := fmt.Fprintln(out); err != nil {
			return err
		}
		if err := g.Write(out, format); err != nil {
			return err
		}
	}
	return nil
}

func (s Status) headline() string {
	c := s.Coordinator
	switch {
	case c == nil && len(s.Sweeps) == 0:
		return fmt.Sprintf("No sweeps in %s, and no coordinator is running.", s.Home)
	case c == nil:
		return fmt.Sprintf("No coordinator is running in %s.", s.Home)
	}
	line := fmt.Sprintf("Coordinator: ablate %s, process %d on %s, with %d worker(s).", c.Command, c.PID, c.Host, len(s.Workers))
	if c.Dashboard != "" {
		line += " Dashboard: " + c.Dashboard
	}
	return line
}

func (s Status) sweepsGrid() *grid.Grid {
	g := &grid.Grid{Keys: 1, Columns: grid.Columns("sweep", "state", "trials")}
	for _, state := range states {
		g.Columns = append(g.Columns, grid.Column{Name: string(state)})
	}
	g.Columns = append(g.Columns, grid.Column{Name: "time left"})
	for _, sweep := range s.Sweeps {
		row, timeLeft := []any{sweep.Name, sweep.State, sweep.Trials}, grid.Cell{}
		for _, state := range states {
			row = append(row, sweep.Counts[state])
		}
		if sweep.SecondsLeft > 0 {
			timeLeft = grid.Cell{Value: sweep.SecondsLeft, Text: Duration(seconds(sweep.SecondsLeft))}
		}
		g.Add(append(row, timeLeft)...)
		if reason, _, _ := strings.Cut(sweep.Reason, "\n"); reason != "" {
			g.Notes = append(g.Notes, sweep.Name+": "+reason)
		}
		if sweep.Paused > 0 {
			g.Notes = append(g.Notes, fmt.Sprintf("%s: %d trial(s) paused", sweep.Name, sweep.Paused))
		}
		if sweep.State == interrupted {
			g.Notes = append(g.Notes, fmt.Sprintf("%s goes on with `ablate run` or `ablate serve`", sweep.Name))
		}
	}
	return g
}

func (s Status) runningGrid() *grid.Grid {
	g := &grid.Grid{Keys: 1, Columns: grid.Columns("trial", "sweep", "step", "last value", "rate", "time", "worker", "label")}
	for _, sweep := range s.Sweeps {
		for _, t := range sweep.Running {
			c := t.cells
			g.Add(c[0], sweep.Name, strings.TrimPrefix(c[1], "step "), c[2], c[3], c[4], t.Worker, c[5])
		}
	}
	return g
}

func (s Status) workersGrid() *grid.Grid {
	g := &grid.Grid{Keys: 1, Columns: grid.Columns("worker", "host", "slots", "busy", "devices")}
	for _, w := range s.Workers {
		g.Add(w.Name, w.Host, w.Slots, w.Busy, strings.Join(w.Devices, " "))
		for _, sweep := range slices.Sorted(maps.Keys(w.Refuses)) {
			g.Notes = append(g.Notes, fmt.Sprintf("%s takes no trial of %s: %s", w.Name, sweep, w.Refuses[sweep]))
		}
	}
	return g
}
