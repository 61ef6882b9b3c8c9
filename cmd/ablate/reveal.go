package main

import (
	"image/png"
	"io"

	"github.com/spf13/cobra"

	"ablate/internal/durable"
	"ablate/trainer/stego"
	"ablate/trainer/trained"
)

func init() {
	cmd := &cobra.Command{
		Use:   "reveal MODEL AUDIO -o OUT.png",
		Short: "Reveal the picture that hide put in a sound",
		Long: `Reveal the picture that hide put in a sound. It needs the same model, and a sound whose start has not been cut.
A model of the sweep air takes a recording instead, and finds the picture anywhere in it. M4A and Ogg need ffmpeg.

` + modelHelp,
		Example: "  ablate reveal model.safetensors rain.wav -o cat.png",
		Args:    cobra.ExactArgs(2),
	}
	output := cmd.Flags().StringP("output", "o", "", "the PNG `FILE` to write")
	_ = cmd.MarkFlagRequired("output")
	runWithModel(cmd, func(_ trained.Finder, m *trained.Model, args []string) error {
		if err := prepareOutput(cmd, output, ".png", args...); err != nil {
			return err
		}
		picture, err := stego.Reveal(cmd.Context(), m.Model, m.Config, args[1])
		if err != nil {
			return err
		}
		return durable.Write(*output, func(w io.Writer) error { return png.Encode(w, picture) })
	})
	root.AddCommand(cmd)
}
