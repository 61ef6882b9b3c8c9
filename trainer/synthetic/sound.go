package synthetic

import (
	"math"
	"math/rand/v2"

	"ablate/trainer/params"
)

const rate = params.SampleRate

// Sound fills dst with a mix of voices, rushing noise and knocks, at the levels of field recordings.
func Sound(dst []float32, r *rand.Rand) {
	mix, layer := make([]float64, len(dst)), make([]float64, len(dst))
	sources := []func([]float64, *rand.Rand){voice, rush, knocks}
	for i := range 2 + r.IntN(3) {
		clear(layer)
		gain := scaleBetween(r, 0.1, 1)
		if i == 0 { // no recording is without a noise floor
			rush(layer, r)
			gain = scaleBetween(r, 0.01, 0.3)
		} else {
			sources[r.IntN(len(sources))](layer, r)
		}
		level, _ := measure(layer)
		for t, v := range layer {
			mix[t] += v * gain / level
		}
	}
	level, peak := measure(mix)
	gain := min(scaleBetween(r, 0.03, 0.25)/level, 0.95/peak)
	for t, v := range mix {
		dst[t] = float32(gain * v)
	}
}

func measure(sound []float64) (rms, peak float64) {
	for _, v := range sound {
		rms, peak = rms+v*v, max(peak, math.Abs(v))
	}
	return math.Sqrt(rms/float64(len(sound))) + 1e-12, peak + 1e-12
}

// oscillator is a sine and cosine that turn by a fixed angle at each step.
type oscillator struct{ at, turn complex128 }

func newOscillator(hertz float64, r *rand.Rand) oscillator {
	return oscillator{unit(between(r, 0, 2*math.Pi)), unit(2 * math.Pi * hertz / rate)}
}

func unit(angle float64) complex128 {
	sin, cos := math.Sincos(angle)
	return complex(cos, sin)
}

func (o *oscillator) next() float64 {
	o.at *= o.turn
	return imag(o.at)
}

// voice is a gliding, wavering tone with overtones, in syllables.
func voice(dst []float64, r *rand.Rand) {
	pitch, glide, waver := scaleBetween(r, 70, 1800), between(r, -0.3, 0.6), between(r, 0, 0.04)
	overtones, tilt := make([]float64, min(3+r.IntN(14), int(9000/pitch))), between(r, 0.5, 2)
	for k := range overtones {
		overtones[k] = between(r, 0.2, 1) / math.Pow(float64(k+1), tilt)
	}
	tone, vibrato, syllables := newOscillator(pitch, r), newOscillator(between(r, 3, 9), r), newOscillator(scaleBetween(r, 1, 8), r)
	for t := range dst {
		if bend := 1 + glide*float64(t)/rate + waver*vibrato.next(); t%64 == 0 {
			tone.turn = unit(2 * math.Pi * pitch * bend / rate)
		}
		// sin (k+1)x = 2 cos x sin kx - sin (k-1)x
		sum, sine, before := 0.0, tone.next(), 0.0
		for _, weight := range overtones {
			sum += weight * sine
			sine, before = 2*real(tone.at)*sine-before, sine
		}
		dst[t] = sum * max(0.6+syllables.next(), 0.02)
	}
}

// resonator is a two-pole filter.
type resonator struct{ a1, a2, y1, y2 float64 }

func newResonator(hertz, bandwidth float64) resonator {
	radius := math.Exp(-math.Pi * bandwidth / rate)
	return resonator{a1: 2 * radius * math.Cos(2*math.Pi*hertz/rate), a2: -radius * radius}
}

func (f *resonator) next(x float64) float64 {
	f.y1, f.y2 = x+f.a1*f.y1+f.a2*f.y2, f.y1
	return f.y1
}

// rush is coloured noise that swells: wind, rain, an engine.
func rush(dst []float64, r *rand.Rand) {
	centre := scaleBetween(r, 80, 6000)
	colour := newResonator(centre, centre*scaleBetween(r, 0.5, 6))
	swell, depth := newOscillator(scaleBetween(r, 0.3, 30), r), between(r, 0, 0.9)
	for t := range dst {
		dst[t] = colour.next(r.Float64()-0.5) * (1 + depth*swell.next())
	}
}

// knocks are bursts of noise that ring and die away.
func knocks(dst []float64, r *rand.Rand) {
	centre, gap := scaleBetween(r, 150, 7000), scaleBetween(r, 0.02, 0.4)*rate
	body, fade := newResonator(centre, centre*scaleBetween(r, 0.01, 1)), math.Exp(-1/(rate*scaleBetween(r, 0.001, 0.05)))
	force, next := 0.0, r.IntN(len(dst)/2)
	for t := range dst {
		if force *= fade; t == next {
			force, next = between(r, 0.3, 1), t+1+int(gap*between(r, 0.5, 1.5))
		}
		dst[t] = body.next((force + 1e-4) * (r.Float64() - 0.5))
	}
}

// Room fills dst with an impulse response: the direct sound, a few early echoes, and a tail of
// noise whose treble dies first. It falls by 60 dB in 0.15 to 2 s.
func Room(dst []float32, r *rand.Rand) {
	decay, gap := scaleBetween(r, 0.15, 2)*rate, int(between(r, 0.002, 0.02)*rate)
	bassFade, trebleFade := math.Pow(1e-3, 1/decay), math.Pow(1e-3, 1/(decay*between(r, 0.3, 0.8)))
	// The tail's energy is from a quarter of the direct sound's to 15 times it.
	bass := math.Sqrt(scaleBetween(r, 0.25, 15) * (1 - bassFade*bassFade))
	treble, low := bass, 0.0
	clear(dst)
	for t := gap; t < len(dst) && bass > 1e-8; t++ {
		noise := r.NormFloat64()
		low += 0.25 * (noise - low)
		dst[t] = float32(2*bass*low + treble*(noise-low))
		bass, treble = bass*bassFade, treble*trebleFade
	}
	for range 3 + r.IntN(8) {
		if t := gap + r.IntN(rate/20); t < len(dst) {
			dst[t] += float32(between(r, -0.6, 0.6) * math.Pow(bassFade, float64(t)))
		}
	}
	dst[0] = 1
}
