package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	"ablate/internal/disk"
	"ablate/sweeps"
	"ablate/trainer/dataset"
)

// Inputs implements sweeps.Supplier.
func (Trainer) Inputs(spec sweeps.Spec) (map[string]string, error) {
	var settings Facts
	manifest, err := dataset.Parse(spec.Data)
	if err = cmp.Or(err, json.Unmarshal(spec.Settings, &settings)); err != nil {
		return nil, err
	}
	paths := map[string]string{}
	for name, file := range manifest.Files() {
		paths[name] = file.Path
	}
	for name, hash := range settings.Inits {
		paths[hash] = disk.From(spec.Dir, name)
	}
	return paths, nil
}

// findData prefers this host's own copy. A worker that has joined fetches one otherwise.
func findData(ctx context.Context, wanted *dataset.Manifest, host sweeps.Host) (*dataset.Manifest, error) {
	found, err := dataset.Scanner{Cache: host.Cache, Notify: host.Notify}.Locate(ctx, wanted, host.DataRoot)
	switch {
	case err == nil:
		return found, nil
	case host.Fetch == nil:
		return nil, fmt.Errorf("its data differs from the sweep's (--data-root says where a worker's copy is): %w", err)
	case host.DataRoot != "":
		host.Notify(fmt.Sprintf("passing over the data in --data-root: %v", err))
	}
	sizes := map[string]int64{}
	for name, file := range wanted.Files() {
		sizes[name] = file.Size
	}
	dir, err := host.Fetch(ctx, sizes)
	if err != nil {
		return nil, fmt.Errorf("fetching the data: %w", err)
	}
	return wanted.In(dir)
}

// findInit does the same for starting weights.
func findInit(ctx context.Context, path, wanted string, host sweeps.Host) (string, error) {
	path = host.Locate(path)
	switch hash, err := disk.Hash(path); {
	case hash == wanted:
		return path, nil
	case host.Fetch == nil:
		return "", cmp.Or(err, fmt.Errorf("%s differs from the sweep's file", path))
	}
	dir, err := host.Fetch(ctx, map[string]int64{wanted: 0})
	return filepath.Join(dir, wanted), err
}
