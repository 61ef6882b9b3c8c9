package main

import (
	"github.com/spf13/cobra"

	"ablate/results"
	"ablate/results/table"
)

func init() {
	cmd := &cobra.Command{
		Use:   "effects SWEEP...",
		Short: "Say what each factor does",
		Long: `Say what each factor does, from the pairs of finished trials that differ in that factor
alone and share a seed: the mean change, its confidence interval, and how many pairs got better.
A search has no such pairs. For one, say how much each parameter matters, and how the metric moves along it.`,
		Example: `  ablate effects quickstart
  ablate effects ablation --baseline 9 --columns val/ssim,wav/ssim --format markdown`,
		Args: cobra.MinimumNArgs(1),
	}
	format, view := formatFlag(cmd), viewFlags(cmd)
	var options table.EffectOptions
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Columns, "columns", nil, "show these `METRICS`; * is any text")
	flags.StringVar(&options.Baseline, "baseline", "", "measure from the values of the row with this `LABEL`, trial id or settings")
	flags.BoolVar(&options.AllPairs, "all-pairs", false, "compare every two values of a factor, not each with the first")
	flags.IntVar(&options.Digits, "digits", 0, "show `N` significant digits (CSV and JSON always have all)")
	plain := plainFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withLayout(cmd, args, view, *plain, func(s *results.Set) error {
			effects := table.Effects
			if s.Method != "grid" && len(s.Parts()) == 1 && options.Baseline == "" && !options.AllPairs {
				effects = table.Importance
			}
			g, err := effects(s, options, *format)
			if err != nil {
				return err
			}
			return g.Write(cmd.OutOrStdout(), *format)
		})
	}
	root.AddCommand(cmd)
}
