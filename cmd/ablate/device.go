package main

import (
	"github.com/spf13/cobra"

	"ablate/trainer/device"
)

func addDeviceFlag(cmd *cobra.Command, choice *string) {
	*choice = string(device.Auto)
	cmd.Flags().Var((*device.Choice)(choice), "device", "what to run on: auto, cpu, cuda or cuda:N")
}

func init() {
	root.AddCommand(&cobra.Command{
		Use:    "check-gpu",
		Short:  "Compare the first visible GPU with the processor, as a worker's child process",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			gpu, err := device.OpenChecked(0)
			if err != nil {
				return err
			}
			return gpu.Close()
		},
	})
}
