package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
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
		return withAPI(cmd, args, func(api control.API, names []string) error {
			if *check {
				return api.Ready(cmd.Context())
			}
			status, err := api.Status(cmd.Context(), names)
			if err != nil {
				return err
			}
			return status.Write(cmd.OutOrStdout(), *format)
		})
	}
	root.AddCommand(cmd)
}
