package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/cleanup"
	"ablate/internal/control"
	"ablate/internal/home"
	"ablate/results/store"
	"ablate/results/tabular"
	"ablate/sweeps/file"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "rm SWEEP...",
		Short: "Delete a sweep, and free what no other sweep uses",
		Long: `Delete a stored sweep for good, with the results, logs, files and checkpoints of the trials that no other
sweep has, including those of its earlier versions. Its file is left alone. It works on a full disk.`,
		Example: `  ablate rm quickstart`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if h, err := findHome(); err == nil {
				names := make([]string, len(args))
				for i, arg := range args {
					if names[i], err = file.NameOf(arg); err != nil {
						return err
					}
				}
				h.MakeRoomToRemove(cmd.Context(), names)
			}
			return editResults(func(h home.Home, db *store.DB) error {
				if err := cleanup.FinishRemoval(cmd.Context(), h, db); err != nil {
					cmd.PrintErrln("Part of a sweep that was removed earlier is still there:", tabular.Visible(err.Error()))
				}
				doomed, err := chooseSweeps(cmd, db, args)
				if err != nil {
					return err
				}
				for _, sweep := range doomed {
					trials, err := control.Remove(cmd.Context(), h, db, sweep)
					if err != nil {
						return err
					}
					cmd.PrintErrf("Removed %s, and %d trial(s) that no other sweep has\n", tabular.Visible(sweep.Name), trials)
				}
				return nil
			})
		},
	})
}
