// Package results reads sweeps from results.db, while they run or afterwards.
// Its subpackages make tables, plots, the dashboard and the report of them.
package results

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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

	db         *store.DB
	madeUp     []string             // the kinds of data that are synthetic
	parameters []string             // as Parameters found them
	directions map[string]Direction // those that the user gave
}

// Load reads a sweep with the last value of each metric of each trial.
func Load(ctx context.Context, db *store.DB, name string) (*Set, error) {
	s, err := load(ctx, db, name, "TRUE")
	if err == nil {
		s.markCopies()
		s.markShort()
	}
	return s, err
}

// LoadSome is Load for the trials with the given ids alone, which it does not compare with their siblings.
func LoadSome(ctx context.Context, db *store.DB, name string, ids []string) (*Set, error) {
	list, err := json.Marshal(ids)
	if err != nil {
		return nil, err
	}
	return load(ctx, db, name, "m.trial IN (SELECT key FROM trials WHERE id IN (SELECT value FROM json_each(?2)))", string(list))
}

func load(ctx context.Context, db *store.DB, name, condition string, args ...any) (*Set, error) {
	s, err := describe(ctx, db, name)
	if err != nil {
		return nil, err
	}
	interrupted, err := db.Interrupted(ctx)
	if err != nil {
		return nil, err
	}
	// One snapshot, so that a trial that is done has its final values.
	tx, err := db.DB().BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = tx.Rollback() }() // it wrote nothing
	args = append([]any{s.Key}, args...)
	if err := s.readTrials(ctx, tx, condition, args); err != nil {
		return nil, fmt.Errorf("reading the trials of %s: %w", name, err)
	}
	for _, t := range s.Trials {
		if t.State == store.Running && interrupted[t.ID] {
			t.State = store.Queued
		}
	}
	var decoding errgroup.Group
	decoding.Go(func() error { return decodeParams(s.Trials) })
	if err := errors.Join(s.readLastValues(ctx, tx, condition, args), decoding.Wait()); err != nil {
		return nil, fmt.Errorf("reading the results of %s: %w", name, err)
	}
	s.All = s.Trials
	s.Metrics = slices.Compact(slices.Sorted(slices.Values(append(s.Metrics, s.publishedMetrics()...))))
	return s, nil
}

func describe(ctx context.Context, db *store.DB, name string) (*Set, error) {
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
	s := &Set{SweepRow: stored, db: db, directions: map[string]Direction{}}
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

func unknownSweep(ctx context.Context, db *store.DB, name string, cause error) error {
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

func (s *Set) readTrials(ctx context.Context, tx querier, condition string, args []any) error {
	var t Trial
	p := &t.Provenance
	return each(ctx, tx, []any{&t.key, &t.ID, &t.Label, &t.Configuration, &t.Seed, (*[]byte)(&t.RawParams), &t.rawPublished,
		(*string)(&t.State), &t.Paused, &t.endStep, &t.Step, &t.Steps, &t.Error,
		&p.Attempts, &p.Data, &p.Version, &p.Code, &p.Device, &p.Host, &p.Seconds, &p.Ended, &p.Commit, &p.Command, (*string)(&t.digest)},
		func() {
			trial := t
			trial.Step, trial.Metrics = min(t.Step, t.endStep), map[string]float64{}
			s.Trials = append(s.Trials, &trial)
		},
		`SELECT t.key, t.id, m.label, m.config, t.seed, t.params, m.published,
			m.state, m.paused, coalesce(m.end_step, `+fmt.Sprint(int64(noEnd))+`), t.step, t.steps, t.error,
			t.attempts, t.data, coalesce(a.version, ''), `+store.SelectCode+`, coalesce(a.device, ''), coalesce(a.host, ''),
			(SELECT total(seconds) FROM attempts WHERE trial = t.key), coalesce(strftime('%FT%TZ', a.ended), ''),
			coalesce(a.git_commit, ''), coalesce(a.command, ''), `+store.SelectDigest+`
		FROM sweep_trials m JOIN trials t ON t.key = m.trial
		LEFT JOIN attempts a ON a.trial = t.key AND a.number = t.attempts
		WHERE m.sweep = ?1 AND `+condition+` ORDER BY m.position`, args...)
}

// noEnd is the end step of a trial that its sweep did not cut short.
const noEnd = math.MaxInt64

func (s *Set) readLastValues(ctx context.Context, tx querier, condition string, args []any) error {
	return s.readValues(ctx, tx, `SELECT trial, name, value FROM last_values m WHERE m.sweep = ?1 AND `+condition, args...)
}

func (s *Set) byKey() map[int64]*Trial {
	byKey := make(map[int64]*Trial, len(s.Trials))
	for _, t := range s.Trials {
		byKey[t.key] = t
	}
	return byKey
}

// readValues fills the trials' metrics from rows of trial, name and value.
func (s *Set) readValues(ctx context.Context, q querier, query string, args ...any) error {
	byKey := s.byKey()
	var key int64
	var name string
	var value store.Number
	names := map[string]bool{}
	err := each(ctx, q, []any{&key, &name, &value}, func() {
		if t := byKey[key]; t != nil {
			t.Metrics[name], names[name] = float64(value), true
		}
	}, query, args...)
	if s.Metrics == nil {
		s.Metrics = slices.Sorted(maps.Keys(names))
	}
	return err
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
