package main

import (
	"github.com/spf13/cobra"

	"ablate/internal/durable"
	"ablate/trainer/trained"
)

func init() {
	cmd := &cobra.Command{
		Use:   "eval MODEL [--image PATH --audio PATH]",
		Short: "Score a model on one pair, on folders, or through a range of reverberation",
		Long: `Score a model on one picture and sound (from the sound's start), or on folders of them.
Given neither, a trial is scored on its own validation pairs.

` + modelHelp,
		Example: `  ablate eval model.safetensors --image cat.jpg --audio rain.flac
  ablate eval 3fa9 --image test/photos --audio test/sounds --format json
  ablate eval 3fa9 --response rooms/ --wet 0,0.25,0.5,0.75,1 --sheet rooms.png
  ablate eval 3fa9 --set channel=waveform --set noise_snr=30`,
		Args: cobra.ExactArgs(1),
	}
	var question trained.Question
	flags := cmd.Flags()
	flags.StringVar(&question.Image, "image", "", "the secret: a picture's or a folder's `PATH`")
	flags.StringVar(&question.Audio, "audio", "", "the cover: a sound's or a folder's `PATH`")
	flags.StringVar(&question.Response, "response", "", "the room: an impulse response's or a folder's `PATH`")
	flags.Float64SliceVar(&question.Wet, "wet", nil, "go through these `SHARES` of reverberation (μ), each from 0 to 1")
	flags.IntVar(&question.Pairs, "pairs", 0, "score `N` pairs (default: enough to use every file given, else the trial's validation_size)")
	sheet := flags.StringP("sheet", "o", "", "draw the revealed pictures in this PNG `FILE`")
	format := formatFlag(cmd)
	runWithModel(cmd, func(finder trained.Finder, m *trained.Model, args []string) error {
		if question.Sheet = *sheet != ""; question.Sheet {
			if err := prepareOutput(cmd, sheet, ".png", args[0], question.Image, question.Audio, question.Response); err != nil {
				return err
			}
		}
		scores, err := finder.Evaluate(cmd.Context(), m, question)
		if err == nil && question.Sheet {
			err = durable.Write(*sheet, scores.Sheet.WritePNG)
		}
		if err != nil {
			return err
		}
		return scores.Write(cmd.OutOrStdout(), *format)
	})
	root.AddCommand(cmd)
}
