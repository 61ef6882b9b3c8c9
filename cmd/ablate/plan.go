package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/planning"
	"ablate/sweeps/plan"
)

func init() {
	var request plan.Request
	cmd := &cobra.Command{
		Use:   "plan SWEEP",
		Short: "List a sweep's trials, and which are done already",
		Long: `List a sweep's trials and their states, with the total steps and an estimate of the time.
Nothing is run or stored. SWEEP is a file, else a stored sweep's name, else a built-in's.`,
		Example: `  ablate plan sweep.yaml
  ablate plan ablation --set image_size=64 --set epoch_steps=250
  ablate plan sweep.yaml --set 'seeds=[1,2,3]' --format json
  ablate plan reverb --source > mine.yaml`,
		Args: cobra.ExactArgs(1),
	}
	addPlanFlags(cmd, &request)
	format := formatFlag(cmd)
	source := cmd.Flags().Bool("source", false, "print the sweep file itself, such as a built-in's to start from")
	cmd.MarkFlagsMutuallyExclusive("source", "set")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Sweep = args[0]
		plan, err := prepare(cmd, request)
		if err != nil {
			return err
		}
		if *source {
			_, err := cmd.OutOrStdout().Write([]byte(plan.Sweep.Text()))
			return err
		}
		h, err := findHome()
		if err != nil {
			return err
		}
		listing, err := planning.List(cmd.Context(), h, plan)
		if err != nil {
			return err
		}
		if refusal := listing.Refusal(); refusal != nil {
			cmd.PrintErrln("`run` would refuse:", refusal)
		}
		var totals []string
		if !format.ForPrograms() {
			if totals, err = listing.Totals(); err != nil {
				return err
			}
		}
		return listing.Write(cmd.OutOrStdout(), *format, totals...)
	}
	root.AddCommand(cmd)
}

// prepare plans a request against the home, and prints the plan's notices.
func prepare(cmd *cobra.Command, request plan.Request) (*plan.Plan, error) {
	h, err := findHome()
	if err != nil {
		return nil, err
	}
	request.Home = string(h)
	plan, err := plan.Prepare(cmd.Context(), request, planning.Sources(cmd.Context(), workloads, h, cmd.ErrOrStderr()))
	if err == nil {
		planning.Notify(cmd.ErrOrStderr(), plan.Notices...)
	}
	return plan, err
}
