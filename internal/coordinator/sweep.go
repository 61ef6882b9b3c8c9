package coordinator

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"ablate/internal/protocol"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/sweeps/snapshot"
)

// sweep is a stored sweep as an update sees it. All but its row is kept between updates.
type sweep struct {
	store.SweepRow
	file      *sweeps.Sweep
	searcher  *sweeps.Searcher // nil unless what runs depends on results
	size      int              // its trials, if it has a searcher
	commit    string           // of its snapshot
	rollbacks int
}

// sweep gives nil if there is none of that name.
func (c *Coordinator) sweep(tx *store.Tx, name string) (*sweep, error) {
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
		if s, err = openSweep(tx, row); err != nil {
			return nil, err
		}
		c.open[name] = s
	}
	s.SweepRow = row
	return s, nil
}

func openSweep(tx *store.Tx, row store.SweepRow) (*sweep, error) {
	definition, err := tx.Definition(row.Key)
	if err != nil {
		return nil, err
	}
	s := &sweep{SweepRow: row, rollbacks: tx.Rollbacks()}
	if s.commit, err = tx.Commit(row.Snapshot); err != nil {
		return nil, err
	}
	if s.file, err = sweeps.Open(definition); err != nil || !s.file.Steered() {
		return s, err
	}
	members, err := tx.Members(row.Key)
	s.searcher, s.size = s.file.Searcher(), len(members)
	for _, m := range members {
		if err == nil {
			err = s.restore(tx, m)
		}
	}
	return s, err
}

// restore tells the searcher what is stored of a trial.
func (s *sweep) restore(tx *store.Tx, m store.Member) error {
	var points []sweeps.Point
	if m.Attempts > 0 {
		curve, err := tx.Curve(m.Key, s.Metric)
		if err != nil {
			return err
		}
		for _, p := range curve {
			if p.Step <= m.EndStep {
				points = append(points, sweeps.Point(p))
			}
		}
	}
	s.searcher.Restore(sweeps.Trial{ID: m.ID, Configuration: m.Config, Draw: m.Draw, Steps: int(m.Steps)}, string(m.State), points)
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
		m, err := tx.AddTrial(s.SweepRow, s.size, planned(trial))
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
// With false it may give one that has to wait.
func (s *sweep) next(tx *store.Tx, host string) (store.Member, bool, error) {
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
		}
		if err := s.draw(tx); err != nil {
			return err
		}
	}
}

func planned(t sweeps.Trial) store.Planned {
	return store.Planned{
		ID: t.ID, Params: t.Params, Seed: t.Seed, Steps: int64(t.Steps), Lineage: t.Lineage,
		Label: t.Label, Title: t.Title, Config: t.Configuration, Published: t.Published, Draw: t.Draw,
	}
}

// Define implements protocol.Scheduler.
func (c *Coordinator) Define(ctx context.Context, offer protocol.Offer) (protocol.Definition, error) {
	row, err := c.DB.FindSweep(ctx, offer.Sweep)
	if err != nil {
		return protocol.Definition{}, err
	}
	if offerOf(row) != offer {
		return protocol.Definition{}, errors.New("the sweep has changed")
	}
	stored, manifest, err := c.DB.Definition(ctx, row.Key)
	if err != nil {
		return protocol.Definition{}, err
	}
	file, err := sweeps.OpenIn(string(c.Home), stored)
	if err != nil {
		return protocol.Definition{}, err
	}
	var code *snapshot.Snapshot
	if file.Program != nil {
		if row.Snapshot == "" {
			return protocol.Definition{}, cmp.Or(c.snapshotOldSweep(ctx, row, file), errors.New("the sweep has changed"))
		}
		if code, err = storedSnapshot(ctx, c.DB, row); err == nil {
			code.Contents, err = c.DB.Contents(ctx, row.Snapshot)
		}
		if err != nil {
			return protocol.Definition{}, err
		}
	}
	definition := Describe(file, code, manifest, time.Duration(row.CheckpointEvery*float64(time.Second)))
	definition.Mark, definition.Home = c.self.ID, string(c.Home)
	return definition, nil
}

// Describe is what a worker needs to run a sweep: from a snapshot for a program, else on the data that manifest lists.
func Describe(file *sweeps.Sweep, code *snapshot.Snapshot, manifest []byte, checkpointEvery time.Duration) protocol.Definition {
	definition := protocol.Definition{Dir: file.Dir, GPUs: file.GPUs, GPUOnly: file.GPUOnly, Timeout: file.Timeout, Metric: file.Metric.Name}
	if code == nil {
		definition.Trainer = &protocol.Trainer{Version: strconv.Itoa(file.TrainerVersion), Manifest: manifest, Inits: file.Inits, CheckpointEvery: checkpointEvery}
	} else {
		definition.Command = &protocol.Command{
			Program: *file.Program, Manifest: code.Manifest(), Contents: code.Contents, Root: code.Root(file.Dir),
			Settings: file.Text() + "\n" + strings.Join(file.Set, "\n"),
		}
	}
	return definition
}
