// Package evaluation scores a model on held-out pairs: as validation does, in rooms, and with frames lost.
package evaluation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"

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
	Threads int // how many goroutines may decode data, and how many may score pairs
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
// Other goroutines score a pair while the device goes on to the next.
func (b Bench) Validate(ctx context.Context, t *Tally, between func() error) error {
	type sum struct {
		Tally
		err  error
		done sync.WaitGroup
	}
	sums := []*sum{{Tally: *t}} // what t has, and then each with one more pair
	catchUp := func(lag int) error {
		for ; len(sums) > lag+1; sums = sums[1:] {
			if sums[1].done.Wait(); sums[1].err != nil {
				return sums[1].err
			}
			*t = sums[1].Tally
			if err := between(); err != nil {
				return err
			}
		}
		return nil
	}
	err := b.each(ctx, t.Pairs, func(_ int, pair *dataset.Pair) error {
		tried, err := b.try(pair)
		if err != nil {
			return err
		}
		before, next := sums[len(sums)-1], new(sum)
		next.done.Go(func() {
			add := tried.score()
			before.done.Wait()
			next.Tally = before.Tally
			next.err = add(&next.Tally)
		})
		sums = append(sums, next)
		return catchUp(b.Threads)
	})
	if err != nil {
		return err
	}
	return catchUp(0)
}

// outcomes is what the model made of a pair: dry, through a 16-bit file, and in a room if there is one.
type outcomes struct {
	secret, cover, fromFile []float32
	dry, wet                model.Outcome
}

func (b Bench) try(pair *dataset.Pair) (o outcomes, err error) {
	o.secret, o.cover = slices.Clone(pair.Secret), slices.Clone(pair.Cover)
	if b.Source.HasRooms() {
		o.dry, o.wet, err = b.Model.EvaluateDryAndWet(Sample(pair, pair.Mix))
	} else {
		o.dry, err = b.Model.Evaluate(Sample(pair, 0))
	}
	if err == nil {
		o.fromFile, err = RevealFrom(b.Model, media.Rounded(o.dry.Sent))
	}
	return o, err
}

// score does the slow part of adding the pair to a tally, and returns the rest.
func (o outcomes) score() (add func(*Tally) error) {
	dry, file, wet := likeness(o.secret, o.dry.Revealed), likeness(o.secret, o.fromFile), pictureSums{}
	if o.wet.Revealed != nil {
		wet = likeness(o.secret, o.wet.Revealed)
	}
	snr := quality.SNR(o.cover, o.dry.Sent) // a room does not change what is sent
	return func(t *Tally) error {
		t.Pairs++
		err := cmp.Or(t.Dry.add(o.secret, o.dry, dry, snr), t.WAV.add(file))
		if wet.Count > 0 {
			err = cmp.Or(err, t.Reverb.add(o.secret, o.wet, wet, snr))
		}
		return err
	}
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

// likeness is the sums of one picture.
func likeness(secret, revealed []float32) pictureSums {
	return pictureSums{1, quality.SSIM(secret, revealed), quality.PSNR(secret, revealed)}
}

func (s *pictureSums) add(more pictureSums) error {
	*s = pictureSums{s.Count + more.Count, s.SSIM + more.SSIM, s.PSNR + more.PSNR}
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

func (s *scores) add(secret []float32, out model.Outcome, picture pictureSums, snr float64) error {
	s.Loss += out.Total
	s.WaveformLoss += out.Waveform
	s.SNR += snr
	s.Colour.Add(secret, out.Revealed)
	return cmp.Or(finite(s.Loss+s.WaveformLoss+s.SNR), s.pictureSums.add(picture))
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
