package air

import (
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

// Lead is the most of a cover that Send changes: the symbol, and the time in which its echoes die.
const Lead = samples + 2*Ring

var transforms = sync.Pool{New: func() any { return fourier.NewFFT(samples) }}

// spectrumOf adds up a sound's stretches of one symbol's length, and transforms the sum. With the echoes that
// follow it wrapped round to its start, a symbol has gone through the room as one factor for each subcarrier.
func spectrumOf(sound []float32) []complex128 {
	folded := make([]float64, samples)
	for i, v := range sound {
		folded[i%samples] += float64(v)
	}
	fft := transforms.Get().(*fourier.FFT)
	defer transforms.Put(fft)
	return fft.Coefficients(nil, folded)
}

// addSound adds the start of a spectrum's sound to dst.
func addSound(dst []float32, spectrum []complex128) {
	fft := transforms.Get().(*fourier.FFT)
	defer transforms.Put(fft)
	for i, v := range fft.Sequence(nil, spectrum)[:len(dst)] {
		dst[i] += float32(v / samples)
	}
}

func bandOf(spectrum []complex128, band int) []complex128 {
	return spectrum[lowest+band*bandWidth:][:bandWidth]
}

func energy(spectrum []complex128) (sum float64) {
	for _, z := range spectrum {
		sum += power(z)
	}
	return sum
}

// without is the change that empties some bands of a spectrum.
func without(spectrum []complex128, used []int) []complex128 {
	change := make([]complex128, len(spectrum))
	for _, b := range used {
		for k, z := range bandOf(spectrum, b) {
			bandOf(change, b)[k] = -z
		}
	}
	return change
}

// Send puts a picture of [3, 256, 256] into a cover of params.AirSamples to Lead samples.
func (s Settings) Send(picture, cover []float32) []float32 {
	spectrum := spectrumOf(cover[:samples])
	total := energy(spectrum) + tiny
	var shares [bands]float64
	for b := range shares {
		shares[b] = energy(bandOf(spectrum, b)) / total
	}
	source := newSource(picture, s.Compand)
	p := s.choose(shares, source)
	values, level := source.values(len(p.used))
	header := newHeader(p.used, level)

	mark := make([]complex128, len(spectrum))
	for i, b := range p.used {
		band, carried := bandOf(mark, b), append(header.values(b), values[i*pictureValues:][:pictureValues]...)
		for k := range bandPilots {
			band[firstPilot+k*pilotEvery] = complex(math.Sqrt(pilotPower), 0)
		}
		for k := range len(carried) / 2 {
			band[dataCarrier(k)] = complex(float64(carried[2*k]), float64(carried[2*k+1])) / math.Sqrt2
		}
		for k := range band {
			band[k] *= twists()[b*bandWidth+k]
		}
	}
	// By chance the mark is a little like the bands that it replaces, which would move the SNR. The gain allows for that.
	change, likeness := without(spectrum, p.used), 0.0
	for k, z := range mark {
		likeness += real(z * cmplx.Conj(change[k]))
	}
	likeness /= energy(mark)
	gain := math.Sqrt(likeness*likeness+total*p.mark*float64(len(p.used))/energy(mark)) - likeness
	for k, z := range mark {
		change[k] += z * complex(gain, 0)
	}
	sent := slices.Clone(cover)
	addSound(sent[:samples], change)

	if after := slices.Clone(cover[samples:]); len(after) > 0 { // the bands stay empty for the echoes, and then come back
		for i := range after {
			after[i] *= min(2-float32(i)/Ring, 1)
		}
		addSound(sent[samples:], without(spectrumOf(after), p.used))
	}
	return sent
}
