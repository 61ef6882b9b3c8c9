package media

import (
	"math"
	"sync"

	"ablate/trainer/params"
)

const (
	zeroCrossings = 24   // of the sinc, on each side
	passband      = 0.96 // the cut-off, as a share of the lower Nyquist frequency
	kaiserBeta    = 8    // about 80 dB
)

// resampler is a polyphase windowed-sinc filter to 44.1 kHz. It keeps no state between calls.
type resampler struct {
	up, down int64
	taps     int       // a multiple of 4
	phases   []float32 // [up, taps]
}

var resamplers sync.Map // by rate

func resamplerFrom(rate int) *resampler {
	if r, ok := resamplers.Load(rate); ok {
		return r.(*resampler)
	}
	divisor := rate
	for rest := params.SampleRate; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	stretch := max(float64(rate)/params.SampleRate, 1)
	half := 2 * int(math.Ceil(zeroCrossings*stretch/2))
	r := &resampler{up: int64(params.SampleRate / divisor), down: int64(rate / divisor), taps: 2 * half}
	r.phases = make([]float32, int(r.up)*r.taps)
	cutoff, peak := passband/stretch, besselI0(kaiserBeta)
	for i := range r.phases {
		x := float64(i%r.taps-half+1) - float64(i/r.taps)/float64(r.up)
		sinc := cutoff
		if x != 0 {
			sinc = math.Sin(math.Pi*cutoff*x) / (math.Pi * x)
		}
		edge := x / float64(half)
		r.phases[i] = float32(sinc * besselI0(kaiserBeta*math.Sqrt(max(1-edge*edge, 0))) / peak)
	}
	resamplers.Store(rate, r)
	return r
}

func besselI0(x float64) float64 {
	sum, term := 1.0, 1.0
	for k := 1.0; term > 1e-10*sum; k++ {
		term *= x * x / (4 * k * k)
		sum += term
	}
	return sum
}

// span is the input that n outputs from offset on depend upon.
func (r *resampler) span(offset int64, n int) (first int64, count int) {
	first = offset * r.down / r.up
	last := (offset + int64(n)) * r.down / r.up
	return first - int64(r.taps/2) + 1, int(last-first) + r.taps
}

// resample computes the outputs from offset on, given their span.
func (r *resampler) resample(dst []float32, offset int64, input []float32) {
	at, phase := 0, offset*r.down%r.up
	whole, fraction := int(r.down/r.up), r.down%r.up
	for i := range dst {
		weights, x := r.phases[int(phase)*r.taps:][:r.taps], input[at:][:r.taps]
		var a, b, c, d float32
		for j := 3; j < len(weights); j += 4 {
			a += weights[j-3] * x[j-3]
			b += weights[j-2] * x[j-2]
			c += weights[j-1] * x[j-1]
			d += weights[j] * x[j]
		}
		dst[i] = (a + b) + (c + d)
		if at, phase = at+whole, phase+fraction; phase >= r.up {
			at, phase = at+1, phase-r.up
		}
	}
}
