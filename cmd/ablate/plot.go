package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ablate/results"
	"ablate/results/plot"
)

func init() {
	cmd := &cobra.Command{
		Use:   "plot SWEEP",
		Short: "Draw a sweep's figures as SVG and PNG",
		Long: `Draw a sweep's figures. The kinds are:

  curves      learning curves, with a band over seeds
  curricula   the wet limit above the dry and reverberant scores
  pareto      image against audio quality, or --metric X,Y, with the Pareto front
  robustness  scores as frames are lost, after "ablate robustness"
  example     the best trial's pictures, histograms, spectrograms and waveforms

A folder gets each kind that the sweep has results for, in both formats.
A .svg or .png file gets one kind: curves, unless --kind names another. So does a pipe or -, as SVG.`,
		Example: `  ablate plot quickstart
  ablate plot quickstart --metric train/loss --log -o loss.svg
  ablate plot ablation --kind pareto -o front.png
  ablate plot ablation --kind example --where label=29 -o row29.png`,
		Args: cobra.ExactArgs(1),
	}
	view, flags := viewFlags(cmd), cmd.Flags()
	var options plot.Options
	output := flags.StringP("output", "o", "plots", "write to this `PATH`: a .svg or .png file, or a folder")
	kind := flags.String("kind", "", "draw this `KIND` alone")
	flags.StringSliceVar(&options.Metrics, "metric", nil, "plot these `METRICS`; * is any text")
	flags.IntVar(&options.Top, "top", 10, "draw the best `N` configurations")
	flags.BoolVar(&options.LogY, "log", false, "put curves that stay above zero on a logarithmic scale")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shareStdout(cmd, output)
		return withSweep(cmd, args[0], view, func(s *results.Set) error {
			paths, err := plot.Save(cmd.Context(), s, *kind, options, *output)
			for _, path := range paths {
				_, _ = fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		})
	}
	root.AddCommand(cmd)
}
