package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ablate/internal/durable"
	"ablate/results"
	"ablate/results/dashboard"
	"ablate/results/table"
)

func init() {
	cmd := &cobra.Command{
		Use:   "report SWEEP...",
		Short: "Write the results of a sweep, or of several, as one HTML file",
		Long: `Write one file that holds a sweep's table, effects, figures, pictures, sounds and provenance.
It opens in any browser, with no network.`,
		Example: `  ablate report quickstart -o report.html
  ablate report ablation --baseline 9 --at best
  ablate report this-week last-week`,
		Args: cobra.MinimumNArgs(1),
	}
	view, flags := viewFlags(cmd), cmd.Flags()
	var options table.Options
	output := flags.StringP("output", "o", "", "write to this `FILE` (default: the sweep's name with .html)")
	flags.StringSliceVar(&options.Columns, "columns", nil, "show these parameters and metrics; in a metric's `NAME`, * is any text")
	flags.StringVar(&options.Baseline, "baseline", "", "add differences from the row with this `LABEL`, trial id or settings, paired by seed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSweeps(cmd, args, view, func(s *results.Set) error {
			path := cmp.Or(*output, s.FileStem()+".html")
			if err := prepareOutput(cmd, &path, ".html", args[0]); err != nil {
				return err
			}
			if err := durable.Write(path, func(w io.Writer) error { return dashboard.WriteReport(cmd.Context(), w, s, options) }); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), path)
			return err
		})
	}
	root.AddCommand(cmd)
}
