// Package params defines the built-in trainer's parameters.
package params

import "strings"

// Config is one trial's resolved parameters. The JSON names are those of the sweep file.
type Config struct {
	Transform string `json:"transform"`
	Carrier   string `json:"carrier"`
	Embedding string `json:"embedding"`
	Container string `json:"container"`
	Luma      bool   `json:"luma"`
	ImageSize int    `json:"image_size"`
	Width     int    `json:"width"`

	Quantum float64 `json:"quantum"` // the lattice's step, with full scale at 1

	SoundSNR float64 `json:"sound_snr"` // dB; these three are air's
	PlanSNR  float64 `json:"plan_snr"`  // dB
	Compand  float64 `json:"compand"`

	Channel  string   `json:"channel"`
	NoiseSNR *float64 `json:"noise_snr"` // dB; nil adds no noise
	BandLow  float64  `json:"band_low"`  // Hz
	BandHigh float64  `json:"band_high"` // Hz

	Beta         float64 `json:"beta"`
	Lambda       float64 `json:"lambda"`
	Theta        float64 `json:"theta"`
	WaveformLoss string  `json:"waveform_loss"`
	DTWFrame     int     `json:"dtw_frame"`
	DTWBand      int     `json:"dtw_band"`

	Curriculum string       `json:"curriculum"`
	WetLimit   float64      `json:"wet_limit"`
	RampStart  float64      `json:"ramp_start"`
	RampEnd    float64      `json:"ramp_end"`
	RampSteps  int          `json:"ramp_steps"`
	WetPoints  [][2]float64 `json:"wet_points"` // epoch, limit
	Patience   float64      `json:"patience"`

	LR             float64 `json:"lr"`
	Batch          int     `json:"batch"`
	Precision      string  `json:"precision"`
	Epochs         float64 `json:"epochs"`
	EpochSteps     int     `json:"epoch_steps"` // 0 until the data is known
	ValidateEvery  int     `json:"validate_every"`
	ValidationSize int     `json:"validation_size"`
	Seed           int64   `json:"seed"`
	Init           string  `json:"init"`
}

// SampleRate is that of every sound inside the trainer, in Hz.
const SampleRate = 44100

// Default is the published baseline model.
func Default() Config {
	return Config{
		Transform: "stft", Carrier: "magnitude", Embedding: "stretch", Container: "small",
		ImageSize: 256, Width: 64, Quantum: 0.004, SoundSNR: 20, PlanSNR: 34, Compand: 0.42,
		Channel: "spectrogram", BandHigh: SampleRate / 2,
		Beta: 0.75, Lambda: 1, Theta: 0.5, WaveformLoss: "l1", DTWFrame: 1, DTWBand: 16,
		Curriculum: "none", WetLimit: 1, RampStart: 3, RampEnd: 8, RampSteps: 10, Patience: 0.5,
		LR: 0.001, Batch: 1, Precision: "float32", Epochs: 8, ValidateEvery: 1000, ValidationSize: 500, Seed: 1,
	}
}

// Network is the parameters on which the names and shapes of a model's weights, and its cost, depend.
type Network struct {
	Transform, Carrier, Embedding, Container string
	ImageSize, Width                         int
}

// Network is equal for two models that can take the same weights.
func (c Config) Network() Network {
	return Network{c.Transform, c.Carrier, c.Embedding, c.Container, c.ImageSize, c.Width}
}

// Air reports whether the model sends its picture through a room: see package air.
func (c Config) Air() bool { return c.Embedding == "air" }

// Half reports whether a GPU's tensor cores take 11 bits of each value, and not 22.
func (c Config) Half() bool { return c.Precision == "half" }

// AirSamples is the length of such a model's cover.
const AirSamples = 10 * SampleRate

// Samples is the length of a cover sound.
func (c Config) Samples() int {
	if c.Air() {
		return AirSamples
	}
	return c.Cut()
}

// Cut is how much of a sound or a room's response training reads. A longer cover repeats it.
func (c Config) Cut() int { return 67522 * c.ImageSize / 256 }

// Plane is the size of the container.
func (c Config) Plane() (bins, frames int) {
	if c.Transform == "mdct" {
		return 256, c.ImageSize
	}
	if c.Container == "large" {
		return 8 * c.ImageSize, 4 * c.ImageSize
	}
	return 4 * c.ImageSize, 2 * c.ImageSize
}

// Reports says whether a trial that goes on past a step reports a metric there. The last step reports
// every metric. So a longer trial that continues a shorter one keeps just the points for which this holds.
func (c Config) Reports(step int, metric string) bool {
	if strings.HasPrefix(metric, "train/") {
		return ReportsTraining(step)
	}
	return c.Validates(step)
}

// Validates says whether a step that is not the last is followed by validation.
func (c Config) Validates(step int) bool { return step%c.ValidateEvery == 0 }

// ReportsTraining says whether a step that is not the last reports the train/ metrics,
// which are means over the steps since they were last due.
func ReportsTraining(step int) bool {
	return step <= 10 || step <= 2000 && step%10 == 0 || step%100 == 0
}
