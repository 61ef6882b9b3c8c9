package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"ablate/internal/progress"
	"ablate/results/store"
	"ablate/sweeps/file"
)

func init() {
	cmd := &cobra.Command{
		Use:   "status [SWEEP]",
		Short: "Show the sweeps, the running trials, the workers and the time left",
		Example: `  ablate status
  ablate status ablation --format json
  ablate status --check      # as a health check`,
		Args: cobra.MaximumNArgs(1),
	}
	format := formatFlag(cmd)
	check := cmd.Flags().Bool("check", false, "print nothing, and exit with status 1 unless a coordinator is ready")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := findHome()
		if err != nil {
			return err
		}
		if *check {
			owner, running, err := h.Owner()
			if err == nil && (!running || !owner.Ready) {
				err = fmt.Errorf("no coordinator is ready in %s", h)
			}
			return err
		}
		var shown []store.SweepRow
		db, err := h.ReadResults()
		if err == nil {
			defer func() { _ = db.Close() }()
			shown, err = chooseSweeps(cmd, db, args)
		}
		if err != nil && (len(args) > 0 || !errors.Is(err, store.ErrEmpty)) {
			return err
		}
		status, err := progress.ReadStatus(cmd.Context(), h, db, shown)
		if err != nil {
			return err
		}
		return status.Write(cmd.OutOrStdout(), *format)
	}
	root.AddCommand(cmd)
}

// chooseSweeps gives the stored sweeps that the arguments name, or all of them for none.
func chooseSweeps(cmd *cobra.Command, db *store.DB, args []string) (chosen []store.SweepRow, err error) {
	if len(args) == 0 {
		return db.Sweeps(cmd.Context())
	}
	for _, arg := range args {
		name, err := file.NameOf(arg)
		if err != nil {
			return nil, err
		}
		sweep, err := db.FindSweep(cmd.Context(), name)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, sweep)
	}
	return chosen, nil
}
