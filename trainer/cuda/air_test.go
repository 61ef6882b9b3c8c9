package cuda

import (
	"math"
	"math/rand/v2"
	"testing"

	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/golden"
	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/random"
)

func TestAirLearnsAsOnTheProcessor(t *testing.T) {
	c := must(params.Resolve(map[string]any{"transform": "ofdm", "embedding": "air", "channel": "waveform", "noise_snr": 35., "width": 16.}))
	sample := golden.Sample(c)
	sample.Wet, sample.Noise = 1, random.Fill(c.Samples(), 1, rand.New(random.New("noise")).NormFloat64)
	step := func(device ops.Device) (model.Losses, []model.Tensor) {
		m := must(model.New(c, device))
		m.Initialise(1)
		return must(m.Step([]model.Sample{sample}, 1)), m.Gradients()
	}
	processor := cpu.Open(kernels.Available()[0], 1)
	defer func() { _ = processor.Close() }()
	want, wanted := step(processor)
	got, gradients := step(openEmulated(t))
	if !(math.Abs(got.Total/want.Total-1) < 1e-4) {
		t.Errorf("the loss is %g, not %g", got.Total, want.Total)
	}
	for i, tensor := range wanted {
		var norm, miss float64
		for j, v := range tensor.Data {
			norm, miss = math.Hypot(norm, float64(v)), math.Hypot(miss, float64(v-gradients[i].Data[j]))
		}
		if !(miss < 0.001*norm) {
			t.Errorf("the gradient of %s is off by %g of %g", tensor.Name, miss, norm)
		}
	}
}
