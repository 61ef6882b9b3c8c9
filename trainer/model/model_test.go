package model_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/golden"
	"ablate/trainer/model"
	"ablate/trainer/params"
	"ablate/trainer/quality"
	"ablate/trainer/random"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// small resolves the parameters of a model that is quick to run.
func small(settings string) params.Config {
	return must(params.Parse([]byte(`{"image_size": 64, "width": 16` + settings + `}`)))
}

func newModel(t *testing.T, c params.Config, threads int) *model.Model {
	device := cpu.Open(kernels.Available()[0], threads)
	t.Cleanup(func() { _ = device.Close() })
	m := must(model.New(c, device))
	m.Initialise(c.Seed)
	return m
}

func sample(c params.Config, n int) model.Sample {
	s := golden.Sample(c)
	s.Secret = random.Fill(len(s.Secret), 1, random.New(fmt.Sprint(n)).Uniform)
	s.Wet = float32(n%2) / 2
	return s
}

const lattice = `, "transform": "mdct", "embedding": "lattice", "channel": "waveform"`

func TestTrainingGivesTheSameBitsOnAnyThreadsAndAfterARestart(t *testing.T) {
	for _, settings := range []string{
		`, "carrier": "both", "waveform_loss": "softdtw"`,
		`, "embedding": "multichannel", "container": "large", "channel": "waveform", "noise_snr": 20, "band_high": 8000`,
		`, "embedding": "w-replicate", "transform": "stdct"`,
		lattice,
	} {
		c := small(settings)
		straight, restarted := newModel(t, c, 1), newModel(t, c, 3)
		for step := 1; step <= 4; step++ {
			batch := []model.Sample{sample(c, step)}
			if want, got := must(straight.Step(batch, step)), must(restarted.Step(batch, step)); got != want {
				t.Fatalf("%s, step %d: losses %v, want %v", settings, step, got, want)
			}
			next := newModel(t, c, 1+step)
			if err := next.SetWeights(restarted.Weights()); err != nil {
				t.Fatal(err)
			}
			if err := next.SetMoments(restarted.Moments()); err != nil {
				t.Fatal(err)
			}
			restarted = next
		}
		if !reflect.DeepEqual(restarted.Weights(), straight.Weights()) {
			t.Errorf("%s: the weights differ", settings)
		}
	}
}

func TestABatchLearnsFromTheMeanGradient(t *testing.T) {
	c := small(`, "batch": 3`)
	batch := []model.Sample{sample(c, 1), sample(c, 2), sample(c, 3)}
	m := newModel(t, c, 2)
	got, mean := must(m.Step(batch, 1)), m.Moments()[0].Data

	want, wantMean := 0.0, make([]float64, len(mean))
	for _, s := range batch {
		single := newModel(t, small(""), 2)
		want += must(single.Step([]model.Sample{s}, 1)).Total / 3
		for i, v := range single.Moments()[0].Data {
			wantMean[i] += float64(v) / 3
		}
	}
	if math.Abs(got.Total-want) > 1e-12 {
		t.Errorf("loss %g, want %g", got.Total, want)
	}
	for i, w := range wantMean {
		if math.Abs(float64(mean[i])-w) > 1e-4*math.Abs(w)+1e-12 {
			t.Fatalf("first moment %d is %g, want %g", i, mean[i], w)
		}
	}
}

func TestWeightsOfAnotherModelAreRefused(t *testing.T) {
	m := newModel(t, small(`, "embedding": "ws-replicate"`), 1)
	for other, want := range map[string]string{
		`, "embedding": "stretch"`:                         `"spread" is missing`,
		`, "embedding": "w-replicate"`:                     "has shape [16 1 3 3], and this model needs [16 2 3 3]",
		`, "embedding": "ws-replicate", "carrier": "both"`: `has no tensor "hide_phase.`,
	} {
		if err := m.SetWeights(newModel(t, small(other), 1).Weights()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", other, err, want)
		}
	}
}

func TestCostIsThePublishedOne(t *testing.T) {
	for settings, change := range map[string]float64{
		`{}`: 0, `{"carrier": "both"}`: 100, `{"embedding": "ws-replicate"}`: -32.89, `{"embedding": "multichannel"}`: -81.68,
		`{"container": "large"}`: 200, `{"container": "large", "embedding": "ws-replicate"}`: -30.23,
		`{"container": "large", "embedding": "multichannel"}`: -73.20,
	} {
		_, macs := model.Cost(must(params.Parse([]byte(settings))))
		if want := 34.6e9 * (1 + change/100); math.Abs(float64(macs)/want-1) > 0.02 {
			t.Errorf("%s: %d MACs, want %.0f", settings, macs, want)
		}
	}
}

// The STDCT is linear, so the planes that the receiver gets show what the channel did to the sound.
func TestNoiseHasItsRatio(t *testing.T) {
	c := small(`, "transform": "stdct", "channel": "waveform", "noise_snr": 20`)
	m := newModel(t, c, 2)
	silent := m.Weights() // an untrained watermark is loudest at the ends, which the window hides
	for _, tensor := range silent {
		clear(tensor.Data)
	}
	if err := m.SetWeights(silent); err != nil {
		t.Fatal(err)
	}
	out := must(m.Evaluate(sample(c, 0)))
	if got := quality.SNR(must(m.Hear(out.Sent))[0], out.Stego[0]); math.Abs(got-20) > 0.2 {
		t.Errorf("the noise is %.2f dB down, want 20", got)
	}
}

func TestTheBandPassKeepsItsBandAlone(t *testing.T) {
	c := small(`, "channel": "waveform", "band_low": 3000, "band_high": 8000`)
	m := newModel(t, c, 2)
	out := must(m.Evaluate(sample(c, 0)))
	clean := must(m.Hear(out.Sent))[0]
	bins, frames := c.Plane()
	for hertz, want := range map[int]float64{440: 0, 2000: 0, 4000: 1, 7000: 1, 9000: 0, 20000: 0} {
		middle := hertz*2*bins/params.SampleRate*frames + frames/2
		if gain := float64(out.Stego[0][middle] / clean[middle]); math.Abs(gain-want) > 0.02 {
			t.Errorf("gain %.3f at %d Hz, want %g", gain, hertz, want)
		}
	}
}

func TestEvaluatingDryAndWetTogetherChangesNothing(t *testing.T) {
	for _, settings := range []string{`, "waveform_loss": "softdtw"`, `, "carrier": "both", "channel": "waveform"`} {
		c := small(settings)
		m, s := newModel(t, c, 2), sample(c, 1)
		dry, wet, err := m.EvaluateDryAndWet(s)
		wantWet := must(m.Evaluate(s))
		s.Wet = 0
		wantDry := must(m.Evaluate(s))
		wantDry.Stego, wantWet.Stego = nil, nil
		if err != nil || !reflect.DeepEqual(dry, wantDry) || !reflect.DeepEqual(wet, wantWet) || dry.Image == wet.Image {
			t.Errorf("%s: got %v and %v, want %v and %v; %v", settings, dry.Losses, wet.Losses, wantDry.Losses, wantWet.Losses, err)
		}
	}
}

func TestTheLatticeCarriesThePictureThroughAnyCover(t *testing.T) {
	for _, size := range []int{64, 128} {
		c := small(lattice)
		c.ImageSize = size
		m, s := newModel(t, c, 2), sample(c, 0)
		for step := 1; step <= 20; step++ {
			must(m.Step([]model.Sample{s}, step))
		}
		first := must(m.Evaluate(s))
		s.Cover = random.Fill(len(s.Cover), 0.9, random.New("loud").Signed)
		second := must(m.Evaluate(s))
		if psnr := quality.PSNR(first.Revealed, second.Revealed); psnr < 50 {
			t.Errorf("size %d: the cover shows in the picture, at %.1f dB", size, psnr)
		}
		// Each coefficient moves by a uniform amount within half a quantum.
		if got, want := second.Spectrogram, c.Quantum*c.Quantum/12; math.Abs(got/want-1) > 0.03 {
			t.Errorf("size %d: the watermark's power is %g, want %g", size, got, want)
		}
		other := sample(c, 2)
		if psnr := quality.PSNR(first.Revealed, must(m.Evaluate(other)).Revealed); psnr > 45 {
			t.Errorf("size %d: another picture comes out the same, to %.1f dB", size, psnr)
		}
	}
}
