package params

import (
	"math"
	"slices"
)

// Version changes whenever the same parameters and data would give other numbers.
// It is part of each trial's identity, so old and new results never share a table.
const Version = 1

// Parameter is one setting of the trainer.
type Parameter struct {
	Name string
	kind
	// matters is nil for a parameter that always has an effect.
	matters func(*Config) bool
}

var table = []*Parameter{
	{Name: "transform", kind: choice(func(c *Config) *string { return &c.Transform }, "stft", "stdct", "mdct", "ofdm")},
	{Name: "carrier", kind: choice(func(c *Config) *string { return &c.Carrier }, "magnitude", "phase", "both")},
	{Name: "embedding", kind: choice(func(c *Config) *string { return &c.Embedding },
		"stretch", "replicate", "w-replicate", "ws-replicate", "multichannel", "lattice", "air")},
	{Name: "container", kind: choice(func(c *Config) *string { return &c.Container }, "small", "large")},
	{Name: "luma", kind: flag(func(c *Config) *bool { return &c.Luma })},
	{Name: "image_size", kind: integerWhere(func(c *Config) *int { return &c.ImageSize }, "64, 128 or 256",
		func(n int) bool { return n == 64 || n == 128 || n == 256 })},
	{Name: "width", kind: integerWhere(func(c *Config) *int { return &c.Width }, "a multiple of 16, from 16 to 1024",
		func(n int) bool { return n >= 16 && n <= 1024 && n%16 == 0 })},
	{Name: "quantum", kind: number(func(c *Config) *float64 { return &c.Quantum }, 1e-5, 1),
		matters: func(c *Config) bool { return c.Embedding == "lattice" }},
	{Name: "sound_snr", kind: number(func(c *Config) *float64 { return &c.SoundSNR }, 0, 60), matters: (*Config).Air},
	{Name: "plan_snr", kind: number(func(c *Config) *float64 { return &c.PlanSNR }, 0, 100), matters: (*Config).Air},
	{Name: "compand", kind: number(func(c *Config) *float64 { return &c.Compand }, 0, 0.8), matters: (*Config).Air},

	{Name: "channel", kind: choice(func(c *Config) *string { return &c.Channel }, "spectrogram", "waveform")},
	{Name: "noise_snr", kind: optional(func(c *Config) **float64 { return &c.NoiseSNR }, -40, 200), matters: throughSound},
	{Name: "band_low", kind: number(func(c *Config) *float64 { return &c.BandLow }, 0, SampleRate/2), matters: filtered},
	{Name: "band_high", kind: positive(func(c *Config) *float64 { return &c.BandHigh }, SampleRate/2), matters: filtered},

	{Name: "beta", kind: number(func(c *Config) *float64 { return &c.Beta }, 0, 1), matters: learnsToHide},
	{Name: "lambda", kind: number(func(c *Config) *float64 { return &c.Lambda }, 0, math.Inf(1)), matters: learnsToHide},
	{Name: "theta", kind: number(func(c *Config) *float64 { return &c.Theta }, 0, 1),
		matters: func(c *Config) bool { return c.Carrier == "both" }},
	{Name: "waveform_loss", kind: choice(func(c *Config) *string { return &c.WaveformLoss }, "l1", "softdtw"), matters: learnsToHide},
	{Name: "dtw_frame", kind: integer(func(c *Config) *int { return &c.DTWFrame }, 0, 67522),
		matters: func(c *Config) bool { return c.WaveformLoss == "softdtw" }},
	{Name: "dtw_band", kind: integer(func(c *Config) *int { return &c.DTWBand }, 0, 67522),
		matters: func(c *Config) bool { return c.WaveformLoss == "softdtw" && c.DTWFrame > 0 }},

	{Name: "curriculum", kind: choice(func(c *Config) *string { return &c.Curriculum },
		"none", "constant", "steps", "linear", "cosine", "piecewise", "adaptive")},
	{Name: "wet_limit", kind: number(func(c *Config) *float64 { return &c.WetLimit }, 0, 1),
		matters: func(c *Config) bool { return c.Curriculum != "none" }},
	{Name: "ramp_start", kind: number(func(c *Config) *float64 { return &c.RampStart }, 0, maxEpochs), matters: ramps},
	{Name: "ramp_end", kind: positive(func(c *Config) *float64 { return &c.RampEnd }, maxEpochs), matters: ramps},
	{Name: "ramp_steps", kind: integer(func(c *Config) *int { return &c.RampSteps }, 1, 1e6), matters: under("steps", "adaptive")},
	{Name: "wet_points", kind: points(func(c *Config) *[][2]float64 { return &c.WetPoints }), matters: under("piecewise")},
	{Name: "patience", kind: positive(func(c *Config) *float64 { return &c.Patience }, maxEpochs), matters: under("adaptive")},

	{Name: "lr", kind: positive(func(c *Config) *float64 { return &c.LR }, math.Inf(1))},
	{Name: "batch", kind: integer(func(c *Config) *int { return &c.Batch }, 1, 4096)},
	{Name: "precision", kind: choice(func(c *Config) *string { return &c.Precision }, "float32", "half"), matters: (*Config).Half},
	{Name: "epochs", kind: positive(func(c *Config) *float64 { return &c.Epochs }, maxEpochs)},
	{Name: "epoch_steps", kind: integer(func(c *Config) *int { return &c.EpochSteps }, 1, 1e9),
		matters: func(c *Config) bool { return c.EpochSteps > 0 }},
	{Name: "validate_every", kind: integer(func(c *Config) *int { return &c.ValidateEvery }, 1, 1e9)},
	{Name: "validation_size", kind: integer(func(c *Config) *int { return &c.ValidationSize }, 1, 1e6)},
	{Name: "seed", kind: integer(func(c *Config) *int64 { return &c.Seed }, 0, 1<<53)},
	{Name: "init", kind: file(func(c *Config) *string { return &c.Init }),
		matters: func(c *Config) bool { return c.Init != "" }},
}

const maxEpochs = 1e6

var ramps = under("steps", "linear", "cosine")

func throughSound(c *Config) bool { return c.Channel == "waveform" }

func learnsToHide(c *Config) bool { return !c.Air() }

func filtered(c *Config) bool { return throughSound(c) && !c.Air() }

func under(curricula ...string) func(*Config) bool {
	return func(c *Config) bool { return slices.Contains(curricula, c.Curriculum) }
}

// Names lists the parameters in the order of the documentation.
func Names() []string {
	names := make([]string, len(table))
	for i, p := range table {
		names[i] = p.Name
	}
	return names
}

// Parse checks a value from YAML or JSON, and gives it in the one form that Set takes and Get returns.
func (p *Parameter) Parse(value any) (any, error) { return p.parse(p.Name, value) }

// Matters reports whether the parameter has an effect, given c's other values.
func (p *Parameter) Matters(c *Config) bool { return p.matters == nil || p.matters(c) }
