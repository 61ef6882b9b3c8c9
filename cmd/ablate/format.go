package main

import (
	"github.com/spf13/cobra"

	"ablate/results/grid"
)

// formatFlag gives cmd the --format flag.
func formatFlag(cmd *cobra.Command) *grid.Format {
	format := grid.Terminal
	cmd.Flags().Var(&format, "format", "terminal, markdown, csv, json or latex")
	return &format
}
