package scheduler

import (
	"errors"
	"maps"
	"slices"

	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/search"
)

// sweep is a stored sweep as an update sees it. All but its row is kept between updates.
type sweep struct {
	store.SweepRow
	file      *sweeps.Sweep
	searcher  *search.Searcher // nil unless what runs depends on results
	size      int              // its trials, if it has a searcher
	commit    string           // of its snapshot
	rollbacks int
	shared    bool     // other updates wait for those of this sweep
	proposal  proposal // one that was postponed
}

// sweep gives nil if there is none of that name.
func (c *Scheduler) sweep(tx *store.Tx, name string) (*sweep, error) {
	row, err := tx.FindSweep(name)
	if errors.Is(err, store.ErrNoSweep) {
		delete(c.open, name)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	s := c.open[name]
	if s == nil || s.Key != row.Key || s.Edits != row.Edits || s.rollbacks != tx.Rollbacks() {
		if s, err = openSweep(tx, c.Workloads, row); err != nil {
			return nil, err
		}
		c.open[name], s.shared = s, true
	}
	s.SweepRow = row
	return s, nil
}

// closeIdle forgets the sweeps that have no work, so that a standing coordinator does not keep the curves of all that it ever ran.
func (c *Scheduler) closeIdle() error {
	list, _ := c.list.current()
	return c.DB.Update(func(*store.Tx) error {
		maps.DeleteFunc(c.open, func(name string, _ *sweep) bool {
			return !slices.ContainsFunc(list.Sweeps, func(active protocol.ActiveSweep) bool { return active.Sweep == name })
		})
		return nil
	})
}

func openSweep(tx *store.Tx, workloads sweeps.Workloads, row store.SweepRow) (*sweep, error) {
	definition, err := tx.Definition(row.Key)
	if err != nil {
		return nil, err
	}
	s := &sweep{SweepRow: row, rollbacks: tx.Rollbacks()}
	if s.commit, err = tx.Commit(row.Snapshot); err != nil {
		return nil, err
	}
	if s.file, err = file.Open(workloads, "", definition); err != nil || !s.file.Steered() {
		return s, err
	}
	if err := s.takeSummary(tx); err != nil {
		return nil, err
	}
	trials, err := tx.SweepTrials(row.Key)
	s.searcher, s.size = search.NewSearcher(s.file), len(trials)
	for _, m := range trials {
		if err == nil {
			err = s.restore(tx, m)
		}
	}
	return s, err
}

// takeSummary scores trials by their best value, if their program asks for that and the sweep file is silent.
func (s *sweep) takeSummary(tx *store.Tx) error {
	if s.file.Metric.Summary != "" {
		return nil
	}
	asks, err := tx.AsksForBest(s.Key)
	if asks {
		s.file.Metric.Summary = "best"
	}
	return err
}

// restore tells the searcher what is stored of a trial.
func (s *sweep) restore(tx *store.Tx, m store.SweepTrial) error {
	curves := map[string][]sweeps.Point{}
	for _, name := range append(s.file.OtherMetrics(), s.Metric) {
		if m.Attempts > 0 {
			curve, err := tx.Curve(m.Key, name)
			if err != nil {
				return err
			}
			curves[name] = slices.DeleteFunc(curve, func(p sweeps.Point) bool { return p.Step > m.EndStep })
		}
	}
	s.searcher.Restore(sweeps.Trial{ID: m.ID, Configuration: m.Config, Draw: m.Draw, Steps: int(m.Steps)}, string(m.State), curves[s.Metric])
	s.searcher.ReportOthers(m.ID, curves)
	return nil
}

// draw adds the next configuration of the sweep's search, or notes that the search is over.
func (s *sweep) draw(tx *store.Tx) error {
	trials := s.searcher.Next()
	if len(trials) == 0 {
		s.Drawing = false
		return tx.SetDrawing(s.Key, false)
	}
	for _, trial := range trials {
		m, err := tx.AddTrial(s.SweepRow, s.size, Planned(trial))
		if err == nil && m.Attempts > 0 { // another sweep has been there
			err = s.restore(tx, m)
		}
		if err != nil {
			return err
		}
		s.size++
	}
	return nil
}

// next gives the trial that should start now on a host, if any. It draws as late as it can, to know the most.
// If none may start, the trial that it gives is the suspect that is being held back, or the zero value.
func (s *sweep) next(tx *store.Tx, host string) (store.SweepTrial, bool, error) {
	for waiting := new(suspects); ; {
		m, ok, err := tx.NextQueued(s.Key, waiting.passed)
		switch {
		case err != nil:
		case ok && s.searcher != nil && !s.searcher.Wanted(m.ID):
			err = s.stop(tx, m.Key, m.ID)
		case ok:
			if passed, err := waiting.pass(tx, m); !passed || err != nil {
				return m, true, err
			}
		default:
			if admitted, err := waiting.admitted(tx, host); admitted || err != nil {
				return waiting.least, true, err
			}
			if !s.Drawing {
				return waiting.least, false, s.settle(tx)
			} else if s.postpones() {
				return waiting.least, false, nil
			}
			err = s.draw(tx)
		}
		if err != nil {
			return m, false, err
		}
	}
}

func (s *sweep) stop(tx *store.Tx, trial int64, id string) error {
	s.searcher.End(id, string(store.Stopped))
	return tx.Stop(s.Key, trial)
}

// settle ends the sweep if nothing is left of it. Whether a search is over is known only by drawing.
func (s *sweep) settle(tx *store.Tx) error {
	for {
		pending, err := tx.Pending(s.Key)
		if err != nil || pending {
			return err
		}
		if !s.Drawing || s.State != store.SweepActive {
			return tx.Settle(s.Key)
		} else if s.postpones() { // to the next claim
			return nil
		}
		if err := s.draw(tx); err != nil {
			return err
		}
	}
}

// Planned is a trial as the store takes it.
func Planned(t sweeps.Trial) store.Planned {
	return store.Planned{
		ID: t.ID, Params: t.Params, Seed: t.Seed, Steps: int64(t.Steps), Lineage: t.Lineage,
		Label: t.Label, Title: t.Title, Config: t.Configuration, Published: t.Published, Draw: t.Draw,
	}
}

// Settle finds out now whether anything is left to run, so that a finished sweep needs no coordinator.
func Settle(tx *store.Tx, workloads sweeps.Workloads, row store.SweepRow) error {
	if !row.Drawing {
		return tx.Settle(row.Key)
	}
	s, err := openSweep(tx, workloads, row)
	if err != nil {
		return err
	}
	return s.settle(tx)
}
