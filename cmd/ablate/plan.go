package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
)

func init() {
	var request control.PlanRequest
	cmd := &cobra.Command{
		Use:   "plan [SWEEP] [-- COMMAND…]",
		Short: "List a sweep's trials, and which are done already",
		Long: `List a sweep's trials and their states, with the total steps and an estimate of the time.
Nothing is run or stored. SWEEP is a file, else a stored sweep's name, else a built-in's.`,
		Example: `  ablate plan sweep.yaml
  ablate plan ablation --set image_size=64 --set epoch_steps=250
  ablate plan sweep.yaml --set 'seeds=[1,2,3]' --format json
  ablate plan reverb --source > mine.yaml`,
		Args: sweepAndCommand(&request.Request.Request, ""),
	}
	addPlanFlags(cmd, &request.Request.Request)
	format := formatFlag(cmd)
	cmd.Flags().BoolVar(&request.Source, "source", false, "print the sweep file itself, such as a built-in's to start from")
	cmd.MarkFlagsMutuallyExclusive("source", "set")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request.Format = *format
		return withAPI(cmd, nil, func(api control.API, _ []string) error { return api.Plan(cmd.Context(), request) })
	}
	root.AddCommand(cmd)
}
