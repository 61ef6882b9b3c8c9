package progress

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"ablate/results/tabular"
)

// Write prints the status. CSV holds only the sweeps.
func (s Status) Write(out io.Writer, format tabular.Format) error {
	switch format {
	case tabular.JSON:
		return tabular.WriteJSON(out, s)
	case tabular.CSV:
		return s.sweepsTable().Write(out, format)
	}
	if _, err := fmt.Fprintln(out, tabular.Visible(s.headline())); err != nil {
		return err
	}
	for _, g := range []*tabular.Table{s.sweepsTable(), s.runningTable(), s.workersTable()} {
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

func (s Status) sweepsTable() *tabular.Table {
	g := &tabular.Table{Keys: 1, Columns: tabular.Columns("sweep", "state", "trials")}
	for _, state := range states {
		g.Columns = append(g.Columns, tabular.Column{Name: string(state)})
	}
	g.Columns = append(g.Columns, tabular.Column{Name: "time left"})
	var synthetic []string
	for _, sweep := range s.Sweeps {
		row, timeLeft := []any{sweep.Name, sweep.State, sweep.Trials}, tabular.Cell{}
		for _, state := range states {
			row = append(row, sweep.Counts[state])
		}
		if sweep.SecondsLeft > 0 {
			timeLeft = tabular.Cell{Value: sweep.SecondsLeft, Text: Duration(seconds(sweep.SecondsLeft))}
		}
		g.Add(append(row, timeLeft)...)
		if reason, _, _ := strings.Cut(sweep.Reason, "\n"); reason != "" {
			g.Notes = append(g.Notes, sweep.Name+": "+reason)
		}
		if sweep.Synthetic {
			synthetic = append(synthetic, sweep.Name)
		}
		if sweep.FileBytes > 0 {
			g.Notes = append(g.Notes, fmt.Sprintf("%s: its trials' files take %s", sweep.Name, Size(sweep.FileBytes)))
		}
		if sweep.Paused > 0 {
			g.Notes = append(g.Notes, fmt.Sprintf("%s: %d trial(s) paused", sweep.Name, sweep.Paused))
		}
		if sweep.State == interrupted {
			g.Notes = append(g.Notes, fmt.Sprintf("%s goes on with `ablate run` or `ablate serve`", sweep.Name))
		}
	}
	if len(synthetic) > 0 {
		g.Notes = append(g.Notes, "On synthetic data: "+strings.Join(synthetic, ", "))
	}
	return g
}

func (s Status) runningTable() *tabular.Table {
	g := &tabular.Table{Keys: 1, Columns: tabular.Columns("trial", "sweep", "step", "last value", "rate", "time", "worker", "label")}
	for _, sweep := range s.Sweeps {
		for _, t := range sweep.Running {
			c := t.Cells
			g.Add(c[0], sweep.Name, strings.TrimPrefix(c[1], "step "), c[2], c[3], c[4], t.Worker, c[5])
		}
	}
	return g
}

func (s Status) workersTable() *tabular.Table {
	g := &tabular.Table{Keys: 1, Columns: tabular.Columns("worker", "host", "slots", "busy", "devices")}
	for _, w := range s.Workers {
		g.Add(w.Name, w.Host, w.Slots, w.Busy, strings.Join(w.Devices, " "))
		for _, sweep := range slices.Sorted(maps.Keys(w.Refuses)) {
			g.Notes = append(g.Notes, fmt.Sprintf("%s takes no trial of %s: %s", w.Name, sweep, w.Refuses[sweep]))
		}
	}
	return g
}
