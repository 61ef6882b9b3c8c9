// Package workload offers the built-in trainer to sweeps.
package workload

import (
	"cmp"
	"embed"
	"strings"
	"sync"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/syntax"
	"ablate/trainer/params"
)

// Trainer trains PixInWav.
type Trainer struct {
	TrustInits bool // planning does not load starting weights to see that they fit
}

// Name implements sweeps.Workload.
func (Trainer) Name() string { return "trainer" }

// metrics is what the built-in trainer reports.
var metrics = []string{
	"train/loss", "train/image_loss", "train/spectrogram_loss", "train/waveform_loss", "train/wet_limit",
	"val/loss", "val/waveform_loss", "val/ssim", "val/psnr", "val/snr", "val/chroma",
	"reverb/loss", "reverb/waveform_loss", "reverb/ssim", "reverb/psnr", "reverb/snr", "reverb/chroma",
	"wav/ssim", "wav/psnr",
}

//go:embed builtin/*.yaml
var builtins embed.FS

var rules = sync.OnceValue(func() *sweeps.Rules {
	texts := map[string]string{}
	files, _ := builtins.ReadDir("builtin") // they are embedded
	for _, file := range files {
		content, _ := builtins.ReadFile("builtin/" + file.Name())
		texts[strings.TrimSuffix(file.Name(), ".yaml")] = string(content)
	}
	return &sweeps.Rules{
		Title: "the built-in trainer", Builtins: texts, OneGPU: true,
		Keys: []sweeps.Key{{Name: "data", Indented: true, Dotted: true, Yields: true, Misplaced: "is for the built-in trainer; give a program its data as a parameter"}},

		Parameters:  params.Names(),
		Lookup:      func(name string) (sweeps.Type, error) { return params.Lookup(name) },
		ListDepth:   map[string]int{"wet_points": 2},
		Length:      "epochs",
		Incidental:  []string{"validate_every", "validation_size"},
		UnknownHint: " (the file names no `program:`, so it is for the built-in trainer)",

		Metrics: metrics,
		Metric:  sweeps.Metric{Name: "val/ssim", Goal: "maximize"},
		Goal: func(metric string) string {
			if strings.HasSuffix(metric, "loss") {
				return "minimize"
			}
			return "maximize"
		},
	}
})

// Rules implements sweeps.Planner.
func (Trainer) Rules() *sweeps.Rules { return rules() }

// Fit leaves a file to others if its metric is not the trainer's, or none of its parameters is, slips aside.
func (Trainer) Fit(top map[string]*syntax.Node, parameters map[string]bool) sweeps.Fit {
	own, foreign := false, false
	for name := range parameters {
		if _, err := params.Lookup(name); err == nil {
			own = true
		} else if _, slip := spelling.Slip(name, append(params.Names(), "label", "published")); !slip {
			foreign = true
		}
	}
	metric := cmp.Or(top["metric"].Get("name"), top["metric"])
	if metric != nil && metric.Text != "" && metric.Line > 0 {
		_, known := spelling.Match(metric.Text, metrics)
		_, slip := spelling.Typo(metric.Text, metrics)
		if slip = slip && !foreign && strings.Contains(metric.Text, "/"); !known && !slip { // val_loss is no slip for val/loss
			own, foreign = false, true
		}
	}
	if foreign && !own && top["data"] == nil {
		return sweeps.Unfit
	}
	return sweeps.Likely
}
