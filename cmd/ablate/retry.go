package main

import "ablate/internal/control"

func init() {
	cmd, options := addSteering(control.Retry, "Queue failed and cancelled trials again",
		`Queue failed and cancelled trials again, from their last checkpoints and with all their retries.
A trial that was stopped early is queued if it is named itself. With --fresh any trial, a finished one too, starts from the beginning.`)
	flags := cmd.Flags()
	flags.BoolVar(&options.Fresh, "fresh", false, "start from the beginning, with no checkpoint or files; the old results stay in the database")
	flags.BoolVar(&options.Keep, "keep", false, "if your program has changed, keep the other trials' results and go on with the new code")
	flags.BoolVar(&options.Rerun, "rerun", false, "queue all trials of the sweep afresh, with your program as it is now")
	cmd.MarkFlagsMutuallyExclusive("rerun", "keep")
}
