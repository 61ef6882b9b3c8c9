package main

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"ablate/internal/durable"
	"ablate/sweeps/file"
	"ablate/trainer/trained"
)

func init() {
	cmd := &cobra.Command{
		Use:   "robustness SWEEP",
		Short: "Score a sweep's models as more and more of the spectrogram is lost",
		Long: `Zero a growing share of the stego spectrogram's time frames, in one block and at random, and score what
each finished trial still reveals. The scores are printed and stored, and the pictures drawn on a sheet.`,
		Example: `  ablate robustness quickstart
  ablate robustness ablation --shares 0,0.25,0.5,0.75 --pairs 100 --sheet lost.png`,
		Args: cobra.ExactArgs(1),
	}
	shares := cmd.Flags().Float64Slice("shares", nil, "the `SHARES` of frames to lose, each from 0 to 1 (default: every eighth from 0 to 7/8)")
	pairs := cmd.Flags().Int("pairs", 0, "score `N` validation pairs (default: 40, or validation_size if that is less)")
	sheet := cmd.Flags().StringP("sheet", "o", "", "draw the revealed pictures in this PNG `FILE` (default: SWEEP-robustness.png)")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		name, err := file.NameOf(args[0])
		if err != nil {
			return err
		}
		path := cmp.Or(*sheet, filepath.Base(name)+"-robustness.png")
		if err := prepareOutput(cmd, &path, ".png", args[0]); err != nil {
			return err
		}
		h, err := findHome()
		if err != nil {
			return err
		}
		study, err := trained.Finder{Home: h, Notices: cmd.ErrOrStderr()}.Robustness(cmd.Context(), name, *shares, *pairs)
		if err != nil {
			return err
		}
		if err := durable.Write(path, study.Sheet.WritePNG); err != nil {
			return err
		}
		cmd.PrintErrln("the revealed pictures are in", path)
		return study.Table(*format).Write(cmd.OutOrStdout(), *format)
	}
	root.AddCommand(cmd)
}
