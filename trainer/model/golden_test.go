package model

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/random"
	"ablate/trainer/reference"
)

// golden is what bench/peer/golden.py wrote, from PyTorch.
type golden struct {
	Uniform struct {
		Stream string
		First  []float64
	}
	SoftDTW []struct {
		Samples  int
		Frame    int `json:"dtw_frame"`
		Band     int `json:"dtw_band"`
		Value    float64
		Gradient []float64
	} `json:"soft_dtw"`
	Models []goldenModel
}

type goldenModel struct {
	Params          json.RawMessage
	Parameters      int
	Loss            float64
	ImageLoss       float64 `json:"image_loss"`
	SpectrogramLoss float64 `json:"spectrogram_loss"`
	WaveformLoss    float64 `json:"waveform_loss"`
	Planes          map[string][]float64
	Sent, Revealed  []float64
	Gradients       map[string]struct{ Norm, Dot float64 }
	LossesUnderAdam []float64 `json:"losses_under_adam"`
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readGolden(t *testing.T) (g golden) {
	if err := json.Unmarshal(must(os.ReadFile("testdata/golden.json")), &g); err != nil {
		t.Fatal(err)
	}
	return g
}

func (g goldenModel) setUp(t *testing.T) (params.Config, Sample) {
	c := struct {
		params.Config
		Wet float32
	}{Config: params.Default()}
	if err := json.Unmarshal(g.Params, &c); err != nil {
		t.Fatal(err)
	}
	s := goldenSample(c.Config)
	s.Wet = c.Wet
	return c.Config, s
}

func goldenSample(c params.Config) Sample {
	s := Sample{
		Secret: random.Fill(3*c.ImageSize*c.ImageSize, 1, random.New("image").Uniform),
		Noise:  random.Fill(c.Samples(), 1, random.New("noise").Normal),
	}
	audio, response := random.New("audio"), random.New("response")
	for i := range c.Samples() {
		s.Cover = append(s.Cover, float32(0.1*audio.Signed()+0.2*math.Sin(2*math.Pi*440*float64(i)/44100)))
	}
	for i := range 4000 {
		s.Response = append(s.Response, float32(response.Signed()*math.Exp(-float64(i)/800)))
	}
	return s
}

func checkLoss(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-4*math.Abs(want)) {
		t.Errorf("%s = %.8g, want %.8g", name, got, want)
	}
}

func checkProbes(t *testing.T, name string, got []float32, want []float64) {
	t.Helper()
	for i, w := range want {
		if g := float64(got[i*(len(got)-1)/(len(want)-1)]); !(math.Abs(g-w) <= 1e-4) {
			t.Errorf("%s, probe %d = %.8g, want %.8g", name, i, g, w)
		}
	}
}

func (g goldenModel) checkGradients(t *testing.T, got []Tensor) {
	if len(got) != len(g.Gradients) {
		t.Fatalf("%d gradients, want %d", len(got), len(g.Gradients))
	}
	var misses []float64
	for _, tensor := range got {
		var square, dot float64
		probe := random.New("probe:" + tensor.Name)
		for _, v := range tensor.Data {
			square += float64(v) * float64(v)
			dot += float64(v) * probe.Signed()
		}
		want := g.Gradients[tensor.Name]
		miss := max(math.Abs(math.Sqrt(square)-want.Norm), math.Abs(dot-want.Dot)) / want.Norm
		if !(miss <= 0.02) {
			t.Errorf("gradient of %s: norm %g and dot %g, want %+v", tensor.Name, math.Sqrt(square), dot, want)
		}
		misses = append(misses, miss)
	}
	slices.Sort(misses)
	if median := misses[len(misses)/2]; !(median <= 0.001) {
		t.Errorf("the median gradient is off by %g of its norm", median)
	}
}

func (g goldenModel) check(t *testing.T, device ops.Device, steps int) {
	c, sample := g.setUp(t)
	if parameters, _ := Cost(c); parameters != g.Parameters {
		t.Errorf("%d parameters, want %d", parameters, g.Parameters)
	}
	m := must(New(c, device))
	m.initialise("")

	heard := must(m.Hear(sample.Cover))
	if c.Carrier != "phase" {
		checkProbes(t, "magnitude", heard[0], g.Planes["magnitude"])
	}
	if c.Carrier != "magnitude" {
		checkProbes(t, "phase", heard[len(heard)-1], g.Planes["phase"])
	}
	out := must(m.Evaluate(sample))
	checkProbes(t, "sent", out.Sent, g.Sent)
	checkProbes(t, "revealed", out.Revealed, g.Revealed)
	checkLoss(t, "loss", out.Total, g.Loss)
	checkLoss(t, "image loss", out.Image, g.ImageLoss)
	checkLoss(t, "spectrogram loss", out.Spectrogram, g.SpectrogramLoss)
	checkLoss(t, "waveform loss", out.Waveform, g.WaveformLoss)

	for i, want := range g.LossesUnderAdam[:steps] {
		checkLoss(t, fmt.Sprint("loss at step ", i+1), must(m.Step([]Sample{sample}, i+1)).Total, want)
		if i == 0 {
			g.checkGradients(t, m.read(m.optimiser.gradients, ""))
		}
	}
}

// Plain Go takes minutes over all steps of all cases, so by default it takes one step of those at size 64.
func (g goldenModel) checkOn(t *testing.T, device ops.Device, slow bool) {
	switch c, _ := g.setUp(t); {
	case !slow || os.Getenv("ABLATE_TEST_LONG") != "":
		g.check(t, device, len(g.LossesUnderAdam))
	case c.ImageSize == 64:
		g.check(t, device, 1)
	default:
		t.Skip("set ABLATE_TEST_LONG=1 to run it")
	}
}

func TestGoldenModelsOnReference(t *testing.T) {
	for _, g := range readGolden(t).Models {
		t.Run(string(g.Params), func(t *testing.T) {
			t.Parallel()
			g.checkOn(t, reference.Device{}, true)
		})
	}
}

func checkGoldenSoftDTW(t *testing.T, device ops.Device) {
	for _, g := range readGolden(t).SoftDTW {
		cover, noise := random.Fill(g.Samples, 1, random.New("dtw:cover").Signed), random.New("dtw:noise")
		sent := make([]float32, g.Samples)
		for i := range sent {
			sent[i] = cover[(i+g.Samples-2)%g.Samples] + float32(0.1*noise.Signed())
		}
		tensor := func(data []float32) ops.Tensor {
			t := device.Alloc(ops.Vector(len(data)))
			device.Write(t, data)
			return t
		}
		call := ops.Call{
			In: []ops.Tensor{tensor(sent), tensor(cover)}, Out: tensor([]float32{0}),
			OutGrad: tensor([]float32{1}), InGrad: []ops.Tensor{tensor(sent), {}},
		}
		op := ops.SoftDTW{Frame: g.Frame, Band: g.Band}
		if g.Frame == 0 {
			op.Frame = g.Samples
		}
		kernel := device.Bind(op, call)
		kernel.Forward()
		kernel.Backward()
		value, gradient := make([]float32, 1), make([]float32, g.Samples)
		device.Read(value, call.Out)
		device.Read(gradient, call.InGrad[0])
		checkLoss(t, fmt.Sprintf("%+v", op), float64(value[0]), g.Value)
		checkProbes(t, fmt.Sprintf("gradient of %+v", op), gradient, g.Gradient)
	}
}

func TestGoldenSoftDTWOnReference(t *testing.T) { checkGoldenSoftDTW(t, reference.Device{}) }

func TestGoldenStream(t *testing.T) {
	g := readGolden(t).Uniform
	stream := random.New(g.Stream)
	for i, want := range g.First {
		if got := stream.Uniform(); got != want {
			t.Errorf("value %d = %v, want %v", i, got, want)
		}
	}
}
