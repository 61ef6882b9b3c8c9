package model

import (
	"math"

	"github.com/mjibson/go-dsp/window"

	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

// receive is what the revealing networks are given, with or without a room on the way.
func (d *design) receive(stego []graph.Value, inRoom bool) []graph.Value {
	echo := graph.Apply(ops.MatchEnergy{}, graph.Apply(ops.Convolve{}, d.sent, d.response), d.sent)
	switch {
	case d.Channel == "waveform" && inRoom:
		return d.planes(d.analyse(d.impair(graph.Apply(ops.Blend{}, d.sent, echo, d.wet))))
	case d.Channel == "waveform":
		return d.planes(d.analyse(d.impair(d.sent)))
	case !inRoom:
		return stego
	}
	mixed := d.planes(d.analyse(echo))
	for i := range mixed {
		mixed[i] = graph.Apply(ops.Blend{}, stego[i], mixed[i], d.wet)
	}
	return mixed
}

// impair passes a sound through the loudspeaker's and microphone's band, then adds noise at its ratio to what is left.
func (d *design) impair(sound graph.Value) graph.Value {
	if d.BandLow > 0 || d.BandHigh < params.SampleRate/2 {
		taps := graph.Constant(ops.Vector(bandTaps), bandPass(d.BandLow, d.BandHigh))
		sound = graph.Apply(ops.Convolve{Delay: bandTaps / 2}, sound, taps)
	}
	if d.NoiseSNR != nil {
		level := float32(math.Pow(10, -*d.NoiseSNR/20))
		sound = graph.Apply(ops.Sum{Weights: []float32{1, level}}, sound, graph.Apply(ops.MatchEnergy{}, d.noise, sound))
	}
	if d.transform.Lapped { // round as a 16-bit file does, since such a model is meant for files
		sound = graph.Apply(ops.Round{Step: 0x1p-15, Limit: 1}, sound)
	}
	return sound
}

// bandTaps makes each edge of the band about 70 Hz wide.
const bandTaps = 2047

// bandPass is a Hamming-windowed sinc of linear phase, at half gain at both edges (Hz).
func bandPass(low, high float64) []float32 {
	lowPass := func(edge float64, n int) float64 {
		if n == 0 {
			return 2 * edge / params.SampleRate
		}
		return math.Sin(2*math.Pi*edge/params.SampleRate*float64(n)) / (math.Pi * float64(n))
	}
	taps := make([]float32, bandTaps)
	for i, w := range window.Hamming(bandTaps) {
		taps[i] = float32(w * (lowPass(high, i-bandTaps/2) - lowPass(low, i-bandTaps/2)))
	}
	return taps
}
