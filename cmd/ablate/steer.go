package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ablate/internal/control"
)

func init() {
	addSteering(control.Pause, "Hold a sweep or a trial until it is resumed",
		`Hold a sweep or a trial, and free its slots. The built-in trainer checkpoints first, and loses nothing;
a program of your own goes on later from its last checkpoint.`)
	addSteering(control.Resume, "Let a paused sweep or trial go on",
		`Let a paused sweep or trial go on. A sweep that was stopped because its first trials all failed
goes on with the rest.`)
	addSteering(control.Cancel, "Give up on a sweep's unfinished trials, or on one",
		`Give up on a sweep's unfinished trials, or on one. What they reported and their checkpoints stay,
so 'ablate retry' can take them up again.`)
	cmd, options := addSteering(control.Retry, "Queue failed and cancelled trials again",
		`Queue failed and cancelled trials again, from their last checkpoints and with all their retries.
A trial that was stopped early is queued if it is named itself. With --fresh any trial, a finished one too, starts from the beginning.`)
	flags := cmd.Flags()
	flags.BoolVar(&options.Fresh, "fresh", false, "start from the beginning, with no checkpoint or files; the old results stay in the database")
	flags.BoolVar(&options.Keep, "keep", false, "if your program has changed, keep the other trials' results and go on with the new code")
	flags.BoolVar(&options.Rerun, "rerun", false, "queue all trials of the sweep afresh, with your program as it is now")
	cmd.MarkFlagsMutuallyExclusive("rerun", "keep")
}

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
