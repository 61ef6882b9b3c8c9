// Package results reads sweeps from results.db, while they run or afterwards.
// Its subpackages make tables, plots, the dashboard and the report of them.
package results

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/sweeps"
)

// Set is the results of one sweep, or of several, at one moment.
type Set struct {
	store.SweepRow
	About       sweeps.Summary
	Conventions sweeps.Conventions // of its workload
	DataLabel   string             // what is synthetic, such as "synthetic data"; empty for real data
	Trials      []*Trial           // in the order of the file, or of the search
	Metrics     []string           // every metric with a reported or published value, sorted

	// These are set by Apply.
	All    []*Trial // Trials before any filter
	Where  []string // the filters
	BestBy string   // the metric whose best step the values are from; empty for last values

	DB        store.Reader // for what is read on demand, such as curves
	Workloads sweeps.Workloads

	definition []byte
	parts      []*Set               // if there are several
	parameters []string             // as Parameters found them
	directions map[string]Direction // those that the user gave
}

// Load reads one sweep or several, with the values that score its trials: their last, unless metric.summary is best.
func Load(ctx context.Context, db store.Reader, workloads sweeps.Workloads, names ...string) (*Set, error) {
	var parts []*Set
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		s, err := LoadSome(ctx, db, workloads, name, nil)
		if err != nil {
			return nil, err
		}
		s.markCopies()
		s.markShort()
		parts = append(parts, s)
	}
	if len(parts) == 0 {
		return nil, usage.Errorf("name a sweep")
	}
	s := join(parts)
	return s, s.takeValuesAt(ctx, "")
}

// LoadSome is Load for the trials with the given ids alone, which it does not compare with their siblings.
func LoadSome(ctx context.Context, db store.Reader, workloads sweeps.Workloads, name string, ids []string) (*Set, error) {
	s, err := describe(ctx, db, workloads, name)
	if err != nil {
		return nil, err
	}
	rows, err := db.Results(ctx, s.Key, ids)
	if err != nil {
		return nil, fmt.Errorf("reading the results of %s: %w", name, err)
	}
	metrics := map[string]bool{}
	for _, row := range rows {
		s.Trials = append(s.Trials, &Trial{Result: row, Sweep: s.Name})
		if row.AsksForBest && s.About.Metric.Summary == "" {
			s.About.Metric.Summary = "best"
		}
		for name := range row.Metrics {
			metrics[name] = true
		}
	}
	if err := decodeParams(s.Trials); err != nil {
		return nil, fmt.Errorf("reading the results of %s: %w", name, err)
	}
	s.All = s.Trials
	s.markVoid()
	s.imply()
	fillParams(s.Trials, s.About.Conditional)
	for _, t := range s.Trials {
		t.addUsage()
	}
	s.Metrics = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(s.publishedMetrics(), maps.Keys(metrics)))))
	return s, nil
}

func describe(ctx context.Context, db store.Reader, workloads sweeps.Workloads, name string) (*Set, error) {
	stored, err := db.FindSweep(ctx, name)
	if errors.Is(err, store.ErrNoSweep) {
		return nil, unknownSweep(ctx, db, name, err)
	} else if err != nil {
		return nil, err
	}
	definition, manifest, err := db.Definition(ctx, stored.Key)
	if err != nil {
		return nil, err
	}
	s := &Set{SweepRow: stored, DB: db, Workloads: workloads, definition: definition, directions: map[string]Direction{}}
	if s.About, err = sweeps.Describe(definition); err != nil {
		return nil, err
	}
	workload := workloads.Named(s.About.WorkloadName())
	if workload == nil {
		return nil, usage.Errorf("%s runs the workload %q, which this ablate lacks", name, s.About.WorkloadName())
	}
	s.Conventions = workload.Conventions()
	if unused, conditional := s.Conventions.Unused, s.About.Conditional; conditional != nil {
		s.Conventions.Unused = func(name string) bool {
			return unused != nil && unused(name) || slices.ContainsFunc(conditional, func(p string) bool { return name == p || strings.HasPrefix(name, p+".") })
		}
	}
	if s.Synthetic && s.Conventions.Synthetic != nil {
		s.DataLabel, err = s.Conventions.Synthetic(manifest)
	}
	return s, err
}

func unknownSweep(ctx context.Context, db store.Reader, name string, cause error) error {
	stored, err := db.Sweeps(ctx)
	if err != nil {
		return err
	}
	names := Each(stored, func(s store.SweepRow) string { return s.Name })
	return usage.Errorf("%w%s", cause, spelling.Hint(name, names))
}

// Title is the sweep's name with its DataLabel.
func (s *Set) Title() string {
	if !s.Synthetic {
		return s.Name
	}
	return s.Name + " (" + s.DataLabel + ")"
}

// FileStem is the sweep's name, made fit to start a file's.
func (s *Set) FileStem() string { return strings.NewReplacer("/", "-", ", ", "+").Replace(s.Name) }
