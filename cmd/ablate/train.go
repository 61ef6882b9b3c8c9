package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"ablate/activities/report"
	"ablate/trainer"
	"ablate/trainer/cuda"
	"ablate/trainer/workload"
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
				os.Exit(workload.StatusSuspended)
			case errors.As(err, new(*trainer.DivergedError)):
				leave(workload.StatusDiverged)
			case onGPU && fault.Full():
				leave(workload.StatusGPUFull)
			case onGPU:
				leave(workload.StatusGPUFailed)
			}
			return err
		},
	})
}
