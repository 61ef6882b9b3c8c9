package main

import (
	"github.com/spf13/cobra"

	"ablate/results"
	"ablate/results/table"
)

func init() {
	cmd := &cobra.Command{
		Use:   "metrics SWEEP",
		Short: "Print every value that a sweep's trials reported",
		Example: `  ablate metrics quickstart --format csv > points.csv
  ablate metrics quickstart --metric 'val/*' --where trial=3fa9`,
		Args: cobra.ExactArgs(1),
	}
	format, view := formatFlag(cmd), &results.View{EachTrial: true}
	whereFlag(cmd, view)
	patterns := cmd.Flags().StringSlice("metric", nil, "keep these `METRICS`; * is any text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withSweep(cmd, args[0], view, func(s *results.Set) error {
			metrics, err := s.MatchMetrics(*patterns)
			if err != nil {
				return err
			}
			if len(metrics) == 0 {
				metrics = s.Metrics
			}
			if s.Synthetic && format.ForPrograms() {
				cmd.PrintErrf("These results are from %s.\n", s.DataLabel)
			}
			return table.WritePoints(cmd.Context(), cmd.OutOrStdout(), s, metrics, *format)
		})
	}
	root.AddCommand(cmd)
}
