package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ablate/internal/usage"
	"ablate/results"
	"ablate/results/plot"
)

func init() {
	cmd := &cobra.Command{
		Use:   "plot SWEEP...",
		Short: "Draw a sweep's figures as PDF, SVG and PNG",
		Long: `Draw a sweep's figures. The kinds are:

  curves      learning curves, with a band over seeds
  effects     a forest plot of what each factor or ablation does
  curricula   the wet limit above the dry and reverberant scores
  pareto      image against audio quality, or --metric X,Y, with the Pareto front
  robustness  scores as frames are lost, after "ablate robustness"
  example     the best trial's pictures, histograms, spectrograms and waveforms

A folder gets each kind that the sweep has results for, in all three formats.
A .pdf, .svg or .png file gets one kind: curves, unless --kind names another. So does a pipe or -, as SVG.`,
		Example: `  ablate plot quickstart
  ablate plot quickstart --metric train/loss --log -o loss.svg
  ablate plot study --kind effects --panels dataset --width one --bare -o effects.pdf
  ablate plot ablation --kind pareto -o front.png
  ablate plot ablation --kind example --where label=29 -o row29.png`,
		Args: cobra.MinimumNArgs(1),
	}
	view, flags := viewFlags(cmd), cmd.Flags()
	var options plot.Options
	output := flags.StringP("output", "o", "plots", "write to this `PATH`: a .pdf, .svg or .png file, or a folder")
	kind := flags.String("kind", "", "draw this `KIND` alone")
	flags.StringSliceVar(&options.Metrics, "metric", nil, "plot these `METRICS`; * is any text")
	flags.IntVar(&options.Top, "top", 10, "draw the best `N` configurations")
	flags.BoolVar(&options.LogY, "log", false, "put curves that stay above zero on a logarithmic scale")
	flags.Var(&options.Width, "width", "be as wide as one or two `COLUMNS` of a paper, or as a length such as 5.5in")
	flags.StringVar(&options.Panels, "panels", "", "give curves and effects a panel for each value of this `PARAMETER`")
	flags.StringVar(&options.Baseline, "baseline", "", "measure effects from the values of the row with this `LABEL`, trial id or settings")
	flags.Var(&options.X, "xlim", "end each x axis at `LOW:HIGH`; either may be left out")
	flags.Var(&options.Y, "ylim", "end each y axis at `LOW:HIGH`")
	flags.BoolVar(&options.Bare, "bare", false, "leave the title and the notes to a caption")
	plain := plainFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		shareStdout(cmd, output)
		return withLayout(cmd, args, view, *plain, func(s *results.Set) error {
			if cols := s.About.Table.Cols; len(cols) == 1 && cols[0] != "label" && !cmd.Flags().Changed("panels") {
				options.Panels = cols[0]
			} else if options.Panels != "" && !slices.Contains([]string{"", "curves", "effects"}, *kind) {
				return usage.Errorf("only curves and effects have --panels; --where draws one value")
			}
			paths, err := plot.Save(cmd.Context(), s, *kind, options, *output)
			for _, path := range paths {
				_, _ = fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		})
	}
	root.AddCommand(cmd)
}
