package scheduler

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"ablate/internal/protocol"
	"ablate/internal/storedcode"
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/sweeps/file"
	"ablate/sweeps/snapshot"
	"ablate/trainer/workload"
)

// Define implements protocol.Scheduler.
func (c *Scheduler) Define(ctx context.Context, offer protocol.Offer) (protocol.Definition, error) {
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
	file, err := file.Open(c.Workloads, string(c.Home), stored)
	if err != nil {
		return protocol.Definition{}, err
	}
	var code *snapshot.Snapshot
	if command.ProgramOf(file) != nil {
		if row.Snapshot == "" {
			return protocol.Definition{}, cmp.Or(storedcode.SnapshotOld(ctx, c.DB, row, file), errors.New("the sweep has changed"))
		}
		if code, err = storedcode.Snapshot(ctx, c.DB, row); err == nil {
			code.Contents, err = c.DB.Contents(ctx, row.Snapshot)
		}
		if err != nil {
			return protocol.Definition{}, err
		}
	}
	definition := Describe(file, code, manifest, time.Duration(row.CheckpointEvery*float64(time.Second)))
	definition.Mark, definition.Home = c.Self.ID, string(c.Home)
	return definition, nil
}

// Describe is what a worker needs to run a sweep: from a snapshot for a program, else on the data that manifest lists.
func Describe(file *sweeps.Sweep, code *snapshot.Snapshot, manifest []byte, checkpointEvery time.Duration) protocol.Definition {
	definition := protocol.Definition{Dir: file.Dir, GPUs: file.GPUs, GPUOnly: file.GPUOnly, Timeout: file.Timeout, Metric: file.Metric.Name}
	if code == nil {
		definition.Trainer = &protocol.Trainer{Version: strconv.Itoa(workload.FactsOf(file).Version), Manifest: manifest, Inits: workload.FactsOf(file).Inits, CheckpointEvery: checkpointEvery}
	} else {
		definition.Command = &protocol.Command{
			Program: *command.ProgramOf(file), Manifest: code.Manifest(), Contents: code.Contents, Root: code.Root(file.Dir),
			Settings: file.Text() + "\n" + strings.Join(file.Set, "\n"),
		}
	}
	return definition
}
