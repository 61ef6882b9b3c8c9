package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"ablate/internal/protocol"
	"ablate/internal/storedcode"
	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/snapshot"
)

// Code implements protocol.Scheduler.
func (c *Scheduler) Code(ctx context.Context, hashes []string) (map[string][]byte, error) {
	return c.DB.Contents(ctx, hashes, snapshot.BatchBytes)
}

// Define implements protocol.Scheduler.
func (c *Scheduler) Define(ctx context.Context, active protocol.ActiveSweep) (protocol.Definition, error) {
	row, err := c.DB.FindSweep(ctx, active.Sweep)
	if err != nil {
		return protocol.Definition{}, err
	}
	if activeSweep(row) != active {
		return protocol.Definition{}, errors.New("the sweep has changed")
	}
	stored, manifest, err := c.DB.Definition(ctx, row.Key)
	if err != nil {
		return protocol.Definition{}, err
	}
	file, err := file.Open(c.Workloads, string(c.Home), stored)
	if err != nil {
		return protocol.Definition{}, err
	}
	var code *snapshot.Snapshot
	if file.Workload.Rules().OwnCode {
		if row.Snapshot == "" {
			return protocol.Definition{}, cmp.Or(storedcode.SnapshotOld(ctx, c.DB, row, file), errors.New("the sweep has changed"))
		}
		if code, err = storedcode.Snapshot(ctx, c.DB, row); err != nil {
			return protocol.Definition{}, err
		}
	}
	definition, err := Describe(file, code, manifest, time.Duration(row.CheckpointEvery*float64(time.Second)))
	definition.Mark, definition.Home = c.Self.ID, string(c.Home)
	return definition, err
}

// Describe is what a worker needs to run a sweep. code is nil for a sweep without a snapshot, and data is the manifest of its data, if any.
func Describe(file *sweeps.Sweep, code *snapshot.Snapshot, data []byte, checkpointEvery time.Duration) (protocol.Definition, error) {
	settings, err := json.Marshal(file.Workload.Settings(file))
	spec := sweeps.Spec{Settings: settings, Dir: file.Dir, Need: file.Need, CheckpointEvery: checkpointEvery, Data: data}
	if code != nil {
		spec.Code, spec.Root = code.Manifest(), code.Root(file.Dir)
	}
	return protocol.Definition{Workload: file.Workload.Name(), Spec: spec, GPUOnly: file.GPUOnly, Timeout: file.Timeout, Metric: file.Metric.Name, Others: file.OtherMetrics()}, err
}
