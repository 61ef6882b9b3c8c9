package main

import (
	"io"

	"github.com/spf13/cobra"

	"ablate/internal/durable"
	"ablate/internal/usage"
	"ablate/results/tabular"
	"ablate/trainer/params"
	"ablate/trainer/stego"
	"ablate/trainer/trained"
)

func init() {
	cmd := &cobra.Command{
		Use:   "hide MODEL IMAGE AUDIO -o OUT.wav",
		Short: "Hide a picture in a sound",
		Long: `Hide a picture in the start of a sound, and write a mono 16-bit WAV file at 44.1 kHz, as long as the cover.
The picture is revealed again from the result and scored. If it would be lost, no file is written.
It is hidden, not encrypted: anyone with the model can reveal it.

` + modelHelp,
		Example: `  ablate hide model.safetensors cat.jpg rain.flac -o rain.wav
  ablate hide 3fa9 cat.jpg rain.flac -o rain.wav --min-ssim 0.6`,
		Args: cobra.ExactArgs(3),
	}
	output := cmd.Flags().StringP("output", "o", "", "the WAV `FILE` to write")
	_ = cmd.MarkFlagRequired("output")
	minSSIM := cmd.Flags().Float64("min-ssim", stego.DefaultMinSSIM, "fail if the revealed picture scores less; 0 writes the file whatever is revealed")
	format := formatFlag(cmd)
	runWithModel(cmd, func(_ trained.Finder, m *trained.Model, args []string) error {
		if !(*minSSIM >= 0 && *minSSIM <= 1) {
			return usage.Errorf("--min-ssim must be from 0 to 1")
		}
		if err := prepareOutput(cmd, output, ".wav", args...); err != nil {
			return err
		}
		hidden, err := stego.Hide(m.Model, m.Config, args[1], args[2])
		if err != nil {
			return err
		}
		defer hidden.Cover.Close()
		if err := hidden.Lost(*minSSIM); err != nil {
			return err
		}
		if err := durable.Write(*output, func(w io.Writer) error { return hidden.WriteWAV(cmd.Context(), w) }); err != nil {
			return err
		}
		if cover := hidden.Cover; cover.Channels > 1 || cover.Rate != params.SampleRate {
			cmd.PrintErrf("%s is mono at 44.1 kHz (the cover: %d Hz, channels: %d)\n", *output, cover.Rate, cover.Channels)
		}
		if *format == tabular.JSON {
			return tabular.WriteJSON(cmd.OutOrStdout(), map[string]float64{"wav/ssim": hidden.SSIM, "wav/psnr": hidden.PSNR, "wav/snr": hidden.SNR})
		}
		table := tabular.Table{Columns: tabular.Columns("SSIM", "PSNR", "SNR")}
		table.Add(tabular.Number(hidden.SSIM, 3), tabular.Number(hidden.PSNR, 2), tabular.Number(hidden.SNR, 2))
		return table.Write(cmd.OutOrStdout(), *format)
	})
	root.AddCommand(cmd)
}
