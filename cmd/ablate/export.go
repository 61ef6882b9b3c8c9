package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/durable"
)

func init() {
	cmd := &cobra.Command{
		Use:   "export TRIAL -o FILE",
		Short: "Write a trial's weights as a safetensors file",
		Long: `Write a trial's weights as a safetensors file, under PyTorch's names and in its layouts.
The trial's parameters are JSON under the metadata key "params".`,
		Example: `  ablate export 3fa9 -o model.safetensors
  ablate export 3fa9 --best -o best.safetensors`,
		Args: cobra.ExactArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "", "the `FILE` to write")
	_ = cmd.MarkFlagRequired("output")
	newFinder := addBestFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := prepareOutput(cmd, output, ".safetensors"); err != nil {
			return err
		}
		finder, err := newFinder()
		if err != nil {
			return err
		}
		file, _, err := finder.Weights(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return durable.Write(*output, file.Write)
	}
	root.AddCommand(cmd)
}
