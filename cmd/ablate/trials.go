package main

import (
	"github.com/spf13/cobra"

	"ablate/results"
	"ablate/results/table"
)

func init() {
	cmd := &cobra.Command{
		Use:   "trials SWEEP",
		Short: "List a sweep's trials with their states and last values",
		Example: `  ablate trials quickstart
  ablate trials quickstart --where state=failed
  ablate trials quickstart --format json | jq '.[].metrics["val/ssim"]'`,
		Args: cobra.ExactArgs(1),
	}
	format, view, options := formatFlag(cmd), viewFlags(cmd), tableFlags(cmd)
	view.EachTrial = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSweep(cmd, args[0], view, func(s *results.Set) error {
			g, err := table.Trials(cmd.Context(), s, *options, *format)
			if err != nil {
				return err
			}
			return g.Write(cmd.OutOrStdout(), *format)
		})
	}
	root.AddCommand(cmd)
}
