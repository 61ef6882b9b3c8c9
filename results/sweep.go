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
	"ablate/trainer/dataset"
)

// Set is a sweep and its trials at one moment.
type Set struct {
	store.SweepRow
	About   sweeps.Summary
	Trials  []*Trial // in the order of the file, or of the search
	Metrics []string // every metric with a reported or published value, sorted

	// These are set by Apply.
	All    []*Trial // Trials before any filter
	Where  []string // the filters
	BestBy string   // the metric whose best step the values are from; empty for last values

	DB store.Reader // for what is read on demand, such as curves

	madeUp     []string             // the kinds of data that are synthetic
	parameters []string             // as Parameters found them
	directions map[string]Direction // those that the user gave
}

// Load reads a sweep with the last value of each metric of each trial.
func Load(ctx context.Context, db store.Reader, name string) (*Set, error) {
	s, err := LoadSome(ctx, db, name, nil)
	if err == nil {
		s.markCopies()
		s.markShort()
	}
	return s, err
}

// LoadSome is Load for the trials with the given ids alone, which it does not compare with their siblings.
func LoadSome(ctx context.Context, db store.Reader, name string, ids []string) (*Set, error) {
	s, err := describe(ctx, db, name)
	if err != nil {
		return nil, err
	}
	rows, err := db.Results(ctx, s.Key, ids)
	if err != nil {
		return nil, fmt.Errorf("reading the results of %s: %w", name, err)
	}
	metrics := map[string]bool{}
	for _, row := range rows {
		s.Trials = append(s.Trials, &Trial{Result: row})
		for name := range row.Metrics {
			metrics[name] = true
		}
	}
	if err := decodeParams(s.Trials); err != nil {
		return nil, fmt.Errorf("reading the results of %s: %w", name, err)
	}
	s.All = s.Trials
	s.Metrics = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(s.publishedMetrics(), maps.Keys(metrics)))))
	return s, nil
}

func describe(ctx context.Context, db store.Reader, name string) (*Set, error) {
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
	s := &Set{SweepRow: stored, DB: db, directions: map[string]Direction{}}
	if s.About, err = sweeps.Describe(definition); err != nil {
		return nil, err
	}
	if s.Synthetic {
		data, err := dataset.Parse(manifest)
		if err != nil {
			return nil, err
		}
		s.madeUp = data.Synthetic()
	}
	return s, nil
}

func unknownSweep(ctx context.Context, db store.Reader, name string, cause error) error {
	stored, err := db.Sweeps(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, s := range stored {
		names = append(names, s.Name)
	}
	return usage.Errorf("%w%s", cause, spelling.Hint(name, names))
}

// DataLabel says what is synthetic, such as "synthetic data". It is empty for real data.
func (s *Set) DataLabel() string {
	switch {
	case !s.Synthetic:
		return ""
	case slices.Contains(s.madeUp, "images") == slices.Contains(s.madeUp, "audio"):
		return "synthetic data"
	}
	return "synthetic " + strings.Join(s.madeUp, " and ")
}

// Title is the sweep's name with its DataLabel.
func (s *Set) Title() string {
	if !s.Synthetic {
		return s.Name
	}
	return s.Name + " (" + s.DataLabel() + ")"
}

// FileStem is the sweep's name, made fit to start a file's.
func (s *Set) FileStem() string { return strings.ReplaceAll(s.Name, "/", "-") }
