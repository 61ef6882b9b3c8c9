package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ablate/activities"
	"ablate/internal/server"
	"ablate/results/store"
	"ablate/sweeps"
	"ablate/workflows"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "run SWEEP",
		Short: "Run a sweep and print its table",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args[0]) },
	})
}

func run(ctx context.Context, path string) error {
	trials, err := sweeps.Expand(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(".ablate", 0o700); err != nil {
		return err
	}
	db, err := store.Open(".ablate/results.db")
	if err != nil {
		return err
	}
	address, _, err := server.Start(".ablate/temporal.log")
	if err != nil {
		return err
	}
	temporal, err := client.Dial(client.Options{HostPort: address, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	slot := &activities.Slot{Results: db, Params: map[string][]byte{}}
	var ids []string
	for _, trial := range trials {
		slot.Params[trial.ID] = trial.Params
		ids = append(ids, trial.ID)
	}
	w := worker.New(temporal, "trials", worker.Options{MaxConcurrentActivityExecutionSize: 2})
	w.RegisterWorkflow(workflows.Sweep)
	w.RegisterActivity(slot.RunTrial)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()
	sweep, err := temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: "trials"}, workflows.Sweep, ids)
	if err != nil {
		return err
	}
	if err := sweep.Get(ctx, nil); err != nil {
		return err
	}
	for _, trial := range trials {
		loss, err := db.Last(trial.ID, "train/loss")
		if err != nil {
			return err
		}
		fmt.Printf("%s  %s  %.4f\n", trial.ID, trial.Params, loss)
	}
	return nil
}
