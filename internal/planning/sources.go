// Package planning plans a sweep against a home: what is stored there, and what is left to run.
package planning

import (
	"context"
	"errors"
	"fmt"
	"io"

	"ablate/internal/home"
	"ablate/results"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps"
	"ablate/sweeps/plan"
)

// Sources reads stored sweeps from a home, which need not exist and is not created.
func Sources(ctx context.Context, workloads sweeps.Workloads, h home.Home, notices io.Writer) plan.Sources {
	sources := plan.Sources{
		Workloads: workloads,
		Stored:    func(name string) (*sweeps.Stored, error) { return stored(ctx, h, name) },
		Outcomes: func(name string, judge sweeps.Summary) ([]sweeps.Outcome, bool, error) {
			return outcomes(ctx, workloads, h, name, judge)
		},
		Notify: func(notice string) { Notify(notices, notice) },
	}
	if h.Exists() {
		sources.Cache = h.Cache()
	}
	return sources
}

// Notify prints notices, which may quote users' text.
func Notify(w io.Writer, notices ...string) {
	for _, notice := range notices {
		_, _ = fmt.Fprintln(w, tabular.Visible(notice)) // a lost notice is no reason to stop
	}
}

func stored(ctx context.Context, h home.Home, name string) (*sweeps.Stored, error) {
	db, err := h.ReadResults()
	if errors.Is(err, store.ErrEmpty) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()
	sweep, err := db.FindSweep(ctx, name)
	if errors.Is(err, store.ErrNoSweep) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	definition, manifest, err := db.Definition(ctx, sweep.Key)
	if err != nil {
		return nil, err
	}
	found := &sweeps.Stored{Definition: definition, Data: manifest}
	begun, err := db.Begun(ctx, sweep.Key)
	if err != nil {
		return nil, err
	}
	trials, err := db.SweepTrials(ctx, sweep.Key)
	for _, m := range trials {
		pending := m.State == store.Queued || m.State == store.Running
		found.Active = found.Active || sweep.State == store.SweepActive && (pending || sweep.Drawing)
		finished := m.State == store.Done || m.State == store.Stopped && m.Attempts > 0
		found.Trials = append(found.Trials, sweeps.StoredTrial{ID: m.ID, Params: m.Params, Draw: m.Draw, Finished: finished, Begun: begun[m.Key]})
	}
	return found, err
}

func outcomes(ctx context.Context, workloads sweeps.Workloads, h home.Home, name string, judge sweeps.Summary) ([]sweeps.Outcome, bool, error) {
	db, err := h.ReadResults()
	var s *results.Set
	if err == nil {
		defer func() { _ = db.Close() }()
		s, err = results.Load(ctx, db, workloads, name)
	}
	if errors.Is(err, store.ErrEmpty) || errors.Is(err, store.ErrNoSweep) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	if m := judge.Metric; m.Summary != "" && s.IsMetric(m.Name) { // it is scored as the search scores its own trials
		view := results.View{At: map[string]string{"last": "last", "best": "best:" + m.Name}[m.Summary], Minimize: []string{m.Name}}
		if m.Goal == "maximize" {
			view.Minimize, view.Maximize = nil, view.Minimize
		}
		if err := s.Apply(ctx, view); err != nil {
			return nil, true, err
		}
	}
	return s.Outcomes(append([]string{judge.Metric.Name}, judge.OtherMetrics()...)...), true, nil
}

// List gives a plan with what the home knows of its trials.
func List(ctx context.Context, h home.Home, p *plan.Plan) (Listing, error) {
	l := Listing{Plan: p}
	db, err := h.ReadResults()
	if errors.Is(err, store.ErrEmpty) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	defer func() { _ = db.Close() }()
	if l.states, err = db.States(ctx, p.Sweep.Name); err != nil {
		return l, err
	}
	l.saved, err = db.SavedSteps(ctx)
	return l, err
}
