package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ablate/activities/report"
	"ablate/trainer"
	"ablate/trainer/cuda"
)

// Exit statuses by which the trainer tells its worker what happened.
const (
	exitDiverged  = 3
	exitGPUFull   = 4
	exitGPUFailed = 5
	exitStopped   = 143 // after a checkpoint, on SIGTERM
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:    "train",
		Short:  "Train one trial, as a worker's child process",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := trainer.TrainFromEnvironment(cmd.Context(), report.NewWriter(os.Stdout, os.Stdin).Write)
			leave := func(status int) {
				fmt.Fprintln(os.Stderr, "ablate:", err)
				os.Exit(status)
			}
			switch fault, onGPU := errors.AsType[*cuda.Error](err); {
			case err == nil:
				return nil
			case errors.Is(err, cmd.Context().Err()):
				os.Exit(exitStopped)
			case errors.As(err, new(*trainer.DivergedError)):
				leave(exitDiverged)
			case onGPU && fault.Full():
				leave(exitGPUFull)
			case onGPU:
				leave(exitGPUFailed)
			}
			return err
		},
	})
}
