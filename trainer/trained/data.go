package trained

import (
	"cmp"
	"context"
	"fmt"
	"runtime"

	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/trainer/dataset"
	"ablate/trainer/evaluation"
)

// dataFor is the data to score on, and the default number of pairs for it.
func (f Finder) dataFor(ctx context.Context, m *Model, q Question) (*dataset.Manifest, int, error) {
	own := q.Image == "" && q.Audio == "" && m.trial != ""
	if !own && (q.Image == "" || q.Audio == "") {
		return nil, 0, usage.Errorf("give --image and --audio, each a file or a folder; only a trial has validation data of its own")
	}
	given, err := f.scanner().Given(ctx, q.Image, q.Audio, q.Response)
	if err != nil {
		return nil, 0, err
	}
	if !own {
		return given, max(len(given.Images.Validation), len(given.Audio.Validation), len(given.Responses.Validation)), nil
	}
	db, err := f.Home.ReadResults()
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = db.Close() }()
	trial, err := db.FindTrial(ctx, m.trial)
	if err != nil {
		return nil, 0, err
	}
	sweep, found, err := db.SweepWithDataOf(ctx, trial.Key)
	if err != nil {
		return nil, 0, err
	}
	if !found {
		return nil, 0, usage.Errorf("no stored sweep still has the data of trial %s: give --image and --audio", trial.ID)
	}
	data, err := f.dataOf(ctx, db, sweep)
	if err == nil && q.Response != "" {
		data.Responses, data.Folders.Responses, data.Folders.ValResponses = given.Responses, given.Folders.Responses, ""
	}
	return data, m.Config.ValidationSize, err
}

// dataOf finds a sweep's data where it was, and checks it.
func (f Finder) dataOf(ctx context.Context, db *store.DB, sweep store.SweepRow) (*dataset.Manifest, error) {
	_, stored, err := db.Definition(ctx, sweep.Key)
	if err != nil {
		return nil, err
	}
	data, err := dataset.Parse(stored)
	if err != nil {
		return nil, err
	}
	if data, err = f.scanner().Locate(ctx, data, ""); usage.Is(err) {
		return nil, fmt.Errorf("%w\nIf the data has moved, run sweep %q again with its new place; that trains nothing", err, sweep.Name)
	}
	return data, err
}

// scanner caches what it learns of files only if the home exists, so that scoring a file creates no home.
func (f Finder) scanner() dataset.Scanner {
	s := dataset.Scanner{Notify: f.notify}
	if f.Home.Exists() {
		s.Cache = f.Home.Cache()
	}
	return s
}

// bench has the pairs that the user asked for, or else the usual number.
func (f Finder) bench(m *Model, data *dataset.Manifest, usual, asked int, cached bool) (evaluation.Bench, error) {
	if asked < 0 {
		return evaluation.Bench{}, usage.Errorf("--pairs must be 1 or more")
	}
	var cache dataset.Cache
	if cached {
		var err error
		if cache, err = dataset.CacheIn(f.Home.Cache()); err != nil {
			return evaluation.Bench{}, err
		}
	}
	return evaluation.Bench{
		Model: m.Model, Source: dataset.Open(data, m.Config, cache), Pairs: cmp.Or(asked, usual), Threads: runtime.GOMAXPROCS(0),
	}, nil
}
