// Package evaluation scores a model on held-out pairs: as validation does, in rooms, and with frames lost.
package evaluation

import (
	"context"
	"errors"
	"math"

	"ablate/trainer/dataset"
	"ablate/trainer/media"
	"ablate/trainer/model"
	"ablate/trainer/quality"
)

// ErrNotFinite says that a model's output had NaN or infinity in it.
var ErrNotFinite = errors.New("the model's output is not finite")

// Bench is a model and the pairs to try it on.
type Bench struct {
	Model   *model.Model
	Source  *dataset.Source
	Pairs   int
	Threads int // how many goroutines may decode data
}

// each visits the pairs from first on, until visit fails or ctx ends.
func (b Bench) each(ctx context.Context, first int, visit func(index int, pair *dataset.Pair) error) error {
	index := first
	for pair, err := range dataset.Ahead(first, b.Pairs, b.Threads, b.Source.Validation) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = visit(index, pair)
		}
		if err != nil {
			return err
		}
		index++
	}
	return nil
}

// Sample is a pair with the given share of its room.
func Sample(pair *dataset.Pair, wet float32) model.Sample {
	return model.Sample{Secret: pair.Secret, Cover: pair.Cover, Response: pair.Response, Noise: pair.Noise, Wet: wet}
}

// Tally is a validation's sums so far. It can be saved as JSON, and carried on to the same result.
type Tally struct {
	Pairs  int         `json:"pairs"`
	Dry    scores      `json:"dry"`
	Reverb scores      `json:"reverb"`
	WAV    pictureSums `json:"wav"`
}

// Validate adds the pairs that the tally lacks, and calls between after each.
func (b Bench) Validate(ctx context.Context, t *Tally, between func() error) error {
	return b.each(ctx, t.Pairs, func(_ int, pair *dataset.Pair) error {
		dry, err := b.score(&t.Dry, pair, 0)
		if err != nil {
			return err
		}
		revealed, err := RevealFrom(b.Model, media.Rounded(dry.Sent))
		if err == nil {
			err = t.WAV.add(pair.Secret, revealed)
		}
		if err == nil && b.Source.HasRooms() {
			_, err = b.score(&t.Reverb, pair, pair.Mix)
		}
		if err != nil {
			return err
		}
		t.Pairs++
		return between()
	})
}

// RevealFrom is the picture that a receiver of the sound gets.
func RevealFrom(m *model.Model, sound []float32) ([]float32, error) {
	planes, err := m.Hear(sound)
	if err != nil {
		return nil, err
	}
	return m.Reveal(planes)
}

// Metrics gives the means by name: val/ and wav/, and reverb/ if there were rooms.
func (t Tally) Metrics() map[string]float64 {
	metrics := map[string]float64{}
	t.Dry.name("val/", metrics)
	t.WAV.name("wav/", metrics)
	if t.Reverb.Count > 0 {
		t.Reverb.name("reverb/", metrics)
	}
	return metrics
}

type pictureSums struct {
	Count int     `json:"count"`
	SSIM  float64 `json:"ssim"`
	PSNR  float64 `json:"psnr"`
}

func (s *pictureSums) add(secret, revealed []float32) error {
	s.Count++
	s.SSIM += quality.SSIM(secret, revealed)
	s.PSNR += quality.PSNR(secret, revealed)
	return finite(s.SSIM + s.PSNR)
}

func (s pictureSums) means() (ssim, psnr float64) {
	return s.SSIM / float64(s.Count), s.PSNR / float64(s.Count)
}

func (s pictureSums) name(prefix string, metrics map[string]float64) {
	metrics[prefix+"ssim"], metrics[prefix+"psnr"] = s.means()
}

type scores struct {
	pictureSums
	Loss         float64        `json:"loss"`
	WaveformLoss float64        `json:"waveform_loss"`
	SNR          float64        `json:"snr"`
	Colour       quality.Colour `json:"colour"`
}

func (b Bench) score(s *scores, pair *dataset.Pair, wet float32) (model.Outcome, error) {
	out, err := b.Model.Evaluate(Sample(pair, wet))
	if err != nil {
		return out, err
	}
	s.Loss += out.Total
	s.WaveformLoss += out.Waveform
	s.SNR += quality.SNR(pair.Cover, out.Sent)
	s.Colour.Add(pair.Secret, out.Revealed)
	if err := finite(s.Loss + s.WaveformLoss + s.SNR); err != nil {
		return out, err
	}
	return out, s.add(pair.Secret, out.Revealed)
}

func (s scores) name(prefix string, metrics map[string]float64) {
	s.pictureSums.name(prefix, metrics)
	n := float64(s.Count)
	metrics[prefix+"loss"], metrics[prefix+"waveform_loss"] = s.Loss/n, s.WaveformLoss/n
	metrics[prefix+"snr"], metrics[prefix+"chroma"] = s.SNR/n, s.Colour.Chroma()
}

func finite(x float64) error {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return ErrNotFinite
	}
	return nil
}
