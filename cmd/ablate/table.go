package main

import (
	"github.com/spf13/cobra"

	"ablate/results"
	"ablate/results/table"
)

func init() {
	cmd := &cobra.Command{
		Use:   "table SWEEP",
		Short: "Print a sweep's results",
		Long: `Print a row for each configuration: the parameters that vary, and each metric's mean and
standard deviation over the seeds that are done. It works while the sweep runs.`,
		Example: `  ablate table quickstart
  ablate table ablation --format latex > table1.tex
  ablate table quickstart --rows embedding --cols container
  ablate table curricula --baseline curriculum=none --at best
  ablate table quickstart --where 'beta>=0.75' --columns 'wav/*' --sort wav/psnr --top 3`,
		Args: cobra.ExactArgs(1),
	}
	format, view := formatFlag(cmd), viewFlags(cmd)
	options := tableFlags(cmd)
	flags := cmd.Flags()
	flags.IntVar(&options.Top, "top", 0, "keep the first `N` rows")
	flags.StringSliceVar(&options.Rows, "rows", nil, "make a row for each value of these `PARAMETERS`, averaging over the others")
	flags.StringSliceVar(&options.Cols, "cols", nil, "make a column for each value of these `PARAMETERS`")
	flags.BoolVar(&options.EachSeed, "each-seed", false, "give each seed a row of its own")
	flags.StringVar(&options.Baseline, "baseline", "", "add differences from the row with this `LABEL`, trial id or settings, paired by seed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSweep(cmd, args[0], view, func(s *results.Set) error {
			g, err := table.Build(s, *options, *format)
			if err != nil {
				return err
			}
			return g.Write(cmd.OutOrStdout(), *format)
		})
	}
	root.AddCommand(cmd)
}

// tableFlags gives cmd the flags that table and trials share.
func tableFlags(cmd *cobra.Command) *table.Options {
	var options table.Options
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Columns, "columns", nil, "show these parameters and metrics; in a metric's `NAME`, * is any text")
	flags.StringSliceVar(&options.Sort, "sort", nil, "sort by these `NAMES`: a metric's best first, or as NAME:asc or NAME:desc says")
	flags.BoolVar(&options.Provenance, "provenance", false, "add version, code, commit, data, device, host, attempts and time")
	flags.IntVar(&options.Digits, "digits", 0, "show `N` significant digits (CSV and JSON always have all)")
	return &options
}
