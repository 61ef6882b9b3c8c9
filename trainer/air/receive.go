package air

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// early is how long before its loudest echo a symbol is read from.
const early = rate / 10

// Receive reads a sound as Send made it. It is nil if there is no picture.
func Receive(sent []float32) *Reception { return demodulate(append(make([]float32, early), sent...)) }

// demodulate reads a symbol whose loudest echo starts `early` samples in, or is nil.
func demodulate(sound []float32) *Reception {
	spectrum := spectrumOf(sound[:min(len(sound), early+samples+Ring)])
	var likely []int // bands whose pilots show a response: which are used is known only from the header
	for b, profile := range profiles(spectrum) {
		const first, taps = early*bandPilots/period - 1, 22
		if floats.Sum(profile[first:][:taps])/taps > 1.6*noiseIn(profile) {
			likely = append(likely, b)
		}
	}
	used, level, ok := readHeader(equalise(spectrum, likely))
	if !ok {
		return nil
	}
	r, heard := &Reception{level: level}, equalise(spectrum, used)
	for _, b := range used {
		r.values, r.precision = append(r.values, heard[b].values[headerValues:]...), append(r.precision, heard[b].precision[headerValues:]...)
	}
	return r
}

// pilots is the room's response at each of a band's pilots, with noise.
func pilots(spectrum []complex128, band int) []complex128 {
	response := make([]complex128, bandPilots)
	for i := range response {
		k := band*bandWidth + firstPilot + i*pilotEvery
		response[i] = spectrum[lowest+k] * cmplx.Conj(twists()[k]) / complex(math.Sqrt(pilotPower), 0)
	}
	return response
}

// profiles gives the power that arrives in each band at each delay of a period, with a mean of 1.
func profiles(spectrum []complex128) (all [bands][]float64) {
	fft := fourier.NewCmplxFFT(bandPilots)
	for b := range all {
		all[b] = powers(fft.Sequence(nil, pilots(spectrum, b)))
		floats.Scale(bandPilots/(floats.Sum(all[b])+tiny), all[b])
	}
	return all
}

func powers(taps []complex128) []float64 {
	all := make([]float64, len(taps))
	for i, z := range taps {
		all[i] = power(z)
	}
	return all
}

// noiseIn is the level of a profile at delays so long that the room has died away.
func noiseIn(profile []float64) float64 {
	late := profile[len(profile)*6/10:]
	return floats.Sum(late)/float64(len(late)) + tiny
}

// A band's response is estimated from its pilots and half of each neighbour's, which fade out.
const (
	margin = bandPilots / 2
	window = bandPilots + 2*margin
)

// echoes is the impulse response in a band. Where a neighbour is not used, the band's mirror image stands in:
// it has the same delays, and joins on without a step.
func echoes(spectrum []complex128, band int, used []int, fft *fourier.CmplxFFT) []complex128 {
	own := pilots(spectrum, band)
	beside := func(neighbour, edge int) []complex128 {
		if slices.Contains(used, neighbour) {
			return pilots(spectrum, neighbour)
		}
		mirror, turn := make([]complex128, bandPilots), cmplx.Rect(1, 2*cmplx.Phase(own[edge]))
		for i := range mirror {
			if from := 2*edge - (i + (neighbour-band)*bandPilots); from >= 0 && from < bandPilots {
				mirror[i] = turn * cmplx.Conj(own[from])
			}
		}
		return mirror
	}
	wide := slices.Concat(beside(band-1, 0)[margin:], own, beside(band+1, bandPilots-1)[:margin])
	for i := range margin {
		fade := complex((1-math.Cos(math.Pi*(float64(i)+0.5)/margin))/2, 0)
		wide[i], wide[window-1-i] = fade*wide[i], fade*wide[window-1-i]
	}
	return fft.Sequence(nil, wide)
}

// equalise estimates the room in each band, and divides it out. Each echo is kept as far as echoes of its delay
// stand above the noise, there and in the bands around: a Wiener filter that suits itself to the room.
func equalise(spectrum []complex128, used []int) map[int]Reception {
	short, long := fourier.NewCmplxFFT(window), fourier.NewCmplxFFT(window*pilotEvery)
	var taps [bands][]complex128
	var above [bands][]float64
	var noises [bands]float64
	for _, b := range used {
		taps[b] = echoes(spectrum, b, used, short)
		above[b] = powers(taps[b])
		noises[b] = noiseIn(above[b])
		floats.Scale(1/noises[b], above[b])
	}
	heard := map[int]Reception{}
	for _, b := range used {
		pooled, weights := make([]float64, window), 0.0
		for _, other := range used {
			if weight := 4 - math.Abs(float64(other-b)); weight > 0 {
				floats.AddScaled(pooled, weight, above[other])
				weights += weight
			}
		}
		cleaned, kept := make([]complex128, window*pilotEvery), 0.0
		for delay, tap := range taps[b] {
			reach := 2 + max(delay-early*window/period, 0)/10 // late echoes die smoothly
			near := pooled[max(delay-reach, 0):min(delay+reach+1, window)]
			share := max(1-1.1*weights*float64(len(near))/(floats.Sum(near)+tiny), 0)
			cleaned[delay], kept = tap*complex(share/window, 0), kept+share/window
		}
		response := long.Coefficients(nil, cleaned)[margin*pilotEvery-firstPilot:]
		const faded = bandPilots + 2*margin*3/8 // the sum of the window's squares
		noise := noises[b] / faded * (pilotPower + kept)

		var r Reception
		for i := range bandWidth - bandPilots {
			k := dataCarrier(i)
			gain := power(response[k])
			z := bandOf(spectrum, b)[k] * cmplx.Conj(twists()[b*bandWidth+k]*response[k]) * complex(math.Sqrt2/(gain+tiny), 0)
			precision := float32(min(gain/noise, 1e6))
			r.values, r.precision = append(r.values, float32(real(z)), float32(imag(z))), append(r.precision, precision, precision)
		}
		heard[b] = r
	}
	return heard
}
