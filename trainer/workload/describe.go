package workload

import (
	"slices"
	"strings"

	"ablate/sweeps"
	"ablate/trainer/dataset"
	"ablate/trainer/params"
)

// Conventions implements sweeps.Describer.
func (Trainer) Conventions() sweeps.Conventions {
	return sweeps.Conventions{
		Metrics:      mainMetrics,
		TrainingLoss: "train/loss",
		Decimals:     map[string]int{"ssim": 3, "chroma": 3, "psnr": 2, "snr": 2},
		FirstMedium:  "secret",
		Unused:       func(parameter string) bool { return parameter != "init" },
		Implied:      map[string]any{"precision": params.Default().Precision},
		Dependent:    "lambda",
		Default: func(trial map[string]any) any {
			loss, _ := trial["waveform_loss"].(string)
			return params.DefaultLambda(loss)
		},
		LooseSpelling: true,
		Synthetic:     syntheticLabel,
		Void:          void,
	}
}

// void goes by what a model that sends nothing scores: one plain picture for every secret has a PSNR of 11 to 14 dB,
// and leaves the sound nearly as it was. Every model starts that badly, so a very short trial is not judged.
func void(step int64, metrics map[string]float64) string {
	switch psnr, ok := metrics["val/psnr"]; {
	case !ok || step < 1000:
		return ""
	case psnr < 10.5:
		return "blew up"
	case psnr < 15 && metrics["val/snr"] > 30:
		return "sends nothing"
	}
	return ""
}

func mainMetrics(trials []map[string]any) []string {
	names := []string{"val/ssim", "val/psnr", "val/snr"}
	if slices.ContainsFunc(trials, Reverberant) {
		names = append(names, "reverb/ssim", "reverb/psnr")
	}
	return append(names, "wav/ssim", "wav/psnr")
}

// Reverberant reports whether a trial with these parameters trains under a curriculum.
func Reverberant(trial map[string]any) bool {
	curriculum, ok := trial["curriculum"]
	return ok && curriculum != "none"
}

func syntheticLabel(manifest []byte) (string, error) {
	data, err := dataset.Parse(manifest)
	if err != nil {
		return "", err
	}
	kinds := data.Synthetic()
	if slices.Contains(kinds, "images") == slices.Contains(kinds, "audio") {
		return "synthetic data", nil
	}
	return "synthetic " + strings.Join(kinds, " and "), nil
}
