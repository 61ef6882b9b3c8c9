package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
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
			return withAPI(cmd, args, func(api control.API, names []string) error { return api.Remove(cmd.Context(), names) })
		},
	})
}
