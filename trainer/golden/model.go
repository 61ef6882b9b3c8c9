package golden

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/quality"
	"ablate/trainer/random"
)

// Model is what one set of parameters makes of one sample.
type Model struct {
	Params          Params
	Parameters      int
	Loss            float64
	ImageLoss       float64 `json:"image_loss"`
	SpectrogramLoss float64 `json:"spectrogram_loss"`
	WaveformLoss    float64 `json:"waveform_loss"`
	SSIM, PSNR, SNR float64
	Planes          map[string][]float64
	Sent, Revealed  []float64
	Gradients       map[string]struct{ Norm, Dot float64 }
	LossesUnderAdam []float64 `json:"losses_under_adam"`
}

// Params is a case's configuration, and its fixed share of reverberation.
type Params struct {
	params.Config
	Wet  float32
	Name string // the parameters as the file gives them
}

// UnmarshalJSON fills in the defaults.
func (p *Params) UnmarshalJSON(text []byte) error {
	type plain Params
	*p = Params{Config: params.Default(), Name: strings.Join(strings.Fields(string(text)), "")}
	return json.Unmarshal(text, (*plain)(p))
}

// Sample is the one that the cases use.
func Sample(c params.Config) model.Sample {
	s := model.Sample{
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

// Check says where the device misses the case. It takes that many of the steps in LossesUnderAdam.
func (g Model) Check(device ops.Device, steps int) error {
	var missed misses
	c, sample := g.Params.Config, Sample(g.Params.Config)
	sample.Wet = g.Params.Wet
	if parameters, _ := model.Cost(c); parameters != g.Parameters {
		missed.add("%d parameters, want %d", parameters, g.Parameters)
	}
	m, err := model.New(c, device)
	if err != nil {
		return err
	}
	m.InitialiseFrom("")

	heard, err := m.Hear(sample.Cover)
	if err != nil {
		return err
	}
	if c.Carrier != "phase" {
		missed.probes("magnitude", heard[0], g.Planes["magnitude"])
	}
	if c.Carrier != "magnitude" {
		missed.probes("phase", heard[len(heard)-1], g.Planes["phase"])
	}
	out, err := m.Evaluate(sample)
	if err != nil {
		return err
	}
	missed.probes("sent", out.Sent, g.Sent)
	missed.probes("revealed", out.Revealed, g.Revealed)
	missed.loss("loss", out.Total, g.Loss)
	missed.loss("image loss", out.Image, g.ImageLoss)
	missed.loss("spectrogram loss", out.Spectrogram, g.SpectrogramLoss)
	missed.loss("waveform loss", out.Waveform, g.WaveformLoss)
	missed.probes("ssim", []float32{float32(quality.SSIM(sample.Secret, out.Revealed))}, []float64{g.SSIM})
	missed.loss("psnr", quality.PSNR(sample.Secret, out.Revealed), g.PSNR)
	missed.loss("snr", quality.SNR(sample.Cover, out.Sent), g.SNR)

	for i, want := range g.LossesUnderAdam[:steps] {
		losses, err := m.Step([]model.Sample{sample}, i+1)
		if err != nil {
			return err
		}
		if missed.loss(fmt.Sprint("loss at step ", i+1), losses.Total, want); i == 0 {
			g.checkGradients(&missed, m.Gradients())
		}
	}
	return errors.Join(missed...)
}

func (g Model) checkGradients(missed *misses, got []model.Tensor) {
	if len(got) != len(g.Gradients) {
		missed.add("%d gradients, want %d", len(got), len(g.Gradients))
		return
	}
	var shares []float64
	for _, tensor := range got {
		var square, dot float64
		probe := random.New("probe:" + tensor.Name)
		for _, v := range tensor.Data {
			square += float64(v) * float64(v)
			dot += float64(v) * probe.Signed()
		}
		want := g.Gradients[tensor.Name]
		share := max(math.Abs(math.Sqrt(square)-want.Norm), math.Abs(dot-want.Dot)) / want.Norm
		if !(share <= 0.02) {
			missed.add("gradient of %s: norm %g and dot %g, want %+v", tensor.Name, math.Sqrt(square), dot, want)
		}
		shares = append(shares, share)
	}
	slices.Sort(shares)
	if median := shares[len(shares)/2]; !(median <= 0.001) {
		missed.add("the median gradient is off by %g of its norm", median)
	}
}
