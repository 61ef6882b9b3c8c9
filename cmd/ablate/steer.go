package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ablate/internal/control"
)

// addSteering adds pause, resume, cancel or retry, which differ only in their verb.
func addSteering(verb control.Verb, short, long string) (cmd *cobra.Command, options *control.RetryOptions) {
	options = &control.RetryOptions{}
	cmd = &cobra.Command{
		Use:   string(verb) + " SWEEP|TRIAL...",
		Short: short,
		Long:  long + "\nIt works whether or not a coordinator is running.",
		Example: fmt.Sprintf(`  ablate %[1]s ablation
  ablate %[1]s 3f9a 77c1                # any unique prefix of an id from 'ablate trials'
  ablate %[1]s 3f9a --sweep ablation    # if several sweeps share the trial`, verb),
		Args: cobra.MinimumNArgs(1),
	}
	within := cmd.Flags().String("sweep", "", "act on a trial only in the sweep of this `NAME` (default: in all that have it)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withAPI(cmd, args, func(api control.API, names []string) error {
			return api.Steer(cmd.Context(), control.SteerRequest{Verb: verb, Names: names, Within: *within, RetryOptions: *options})
		})
	}
	root.AddCommand(cmd)
	return cmd, options
}
