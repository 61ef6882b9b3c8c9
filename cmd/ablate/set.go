package main

import (
	"github.com/spf13/cobra"

	"ablate/sweeps/plan"
)

// addSetFlag is --set for a command that works on one model. params.Override applies it.
func addSetFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArray("set", nil, "set a parameter, as `key=value`; may be repeated")
}

// addPlanFlags adds the flags by which run and plan change a sweep.
func addPlanFlags(cmd *cobra.Command, request *plan.Request) {
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Set, "set", nil, "replace a parameter everywhere, or a top-level key, as `key=value`; may be repeated")
	flags.StringArrayVar(&request.Unset, "unset", nil, "forget the --set of this `key` that the sweep was stored with")
	flags.BoolVar(&request.RefreshData, "refresh-data", false, "take in files added to the data since the sweep was stored")
}
