package trainer

import (
	"ablate/trainer/curriculum"
	"ablate/trainer/evaluation"
	"ablate/trainer/model"
)

// state is all that the loop carries from step to step, beside the weights and Adam's moments.
// Its numbers are finite, and JSON gives those back to the bit.
type state struct {
	Step       int               `json:"step"` // steps taken
	Window     window            `json:"window"`
	Curriculum curriculum.State  `json:"curriculum"`
	BestLoss   *float64          `json:"best_loss,omitempty"`  // the lowest val/loss
	Validating *evaluation.Tally `json:"validating,omitempty"` // set until Step's validation is over
}

// window sums the losses of the steps since train/ metrics were last due.
type window struct {
	Steps       int     `json:"steps"`
	Total       float64 `json:"loss"`
	Image       float64 `json:"image_loss"`
	Spectrogram float64 `json:"spectrogram_loss"`
	Waveform    float64 `json:"waveform_loss"`
	WetLimit    float64 `json:"wet_limit"` // the last step's
}

func (w *window) add(l model.Losses, wetLimit float64) {
	*w = window{w.Steps + 1, w.Total + l.Total, w.Image + l.Image, w.Spectrogram + l.Spectrogram, w.Waveform + l.Waveform, wetLimit}
}

func (w window) metrics() map[string]float64 {
	n := float64(w.Steps)
	return map[string]float64{
		"train/loss":             w.Total / n,
		"train/image_loss":       w.Image / n,
		"train/spectrogram_loss": w.Spectrogram / n,
		"train/waveform_loss":    w.Waveform / n,
		"train/wet_limit":        w.WetLimit,
	}
}
