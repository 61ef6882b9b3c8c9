package main

import (
	"github.com/spf13/cobra"

	"ablate/results/tabular"
)

// formatFlag gives cmd the --format flag.
func formatFlag(cmd *cobra.Command) *tabular.Format {
	format := tabular.Terminal
	cmd.Flags().Var(&format, "format", "terminal, markdown, csv, json or latex")
	return &format
}
