package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/control"
	"ablate/sweeps/plan"
	"ablate/trainer/cost"
	"ablate/trainer/params"
)

func init() {
	cmd := &cobra.Command{
		Use:   "cost [SWEEP]",
		Short: "Count the parameters and GMAC of a model, or of a sweep's models",
		Long: `Count parameters and multiply-accumulates from the model's graph: for each configuration of a sweep,
or for the one model that --set describes. With neither, print the paper's cost table.`,
		Example: `  ablate cost
  ablate cost --set embedding=multichannel --set container=large
  ablate cost ablation --format csv`,
		Args: cobra.MaximumNArgs(1),
	}
	set, format := addSetFlag(cmd), formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return withLocal(cmd, func(local *control.Local) error {
				plan, err := local.Prepare(cmd.Context(), control.Request{Request: plan.Request{Sweep: args[0], Set: *set}}, false)
				if err != nil {
					return err
				}
				return cost.WriteSweep(cmd.OutOrStdout(), *format, plan.Sweep, plan.Trials)
			})
		}
		if len(*set) == 0 {
			return cost.WritePaper(cmd.OutOrStdout(), *format)
		}
		config, err := params.Override(params.Default(), *set)
		if err != nil {
			return err
		}
		return cost.WriteOne(cmd.OutOrStdout(), *format, config)
	}
	root.AddCommand(cmd)
}
