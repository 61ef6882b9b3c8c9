// Package air sends a picture through a loudspeaker, a room and a microphone, as one OFDM symbol of 10 s that
// takes the place of a cover's quietest bands. The picture's coefficients travel as they are, not as bits,
// so a worse room gives a worse picture and not none.
package air

import (
	"math"
	"math/cmplx"
	"sync"

	"ablate/trainer/params"
	"ablate/trainer/random"
)

const (
	rate    = params.SampleRate
	samples = params.AirSamples // of the symbol, so subcarriers are 0.1 Hz apart

	bands     = 64   // from 2.9 to 16 kHz
	bandWidth = 2048 // subcarriers
	lowest    = 14 * bandWidth

	// Evenly spaced pilots are a sound that repeats. That is what a receiver searches for, and a room may ring for one period.
	pilotEvery = 8
	firstPilot = 3
	period     = samples / pilotEvery
	bandPilots = bandWidth / pilotEvery
	pilotPower = 1.75 // that of the other subcarriers is 1
	pilotShare = pilotPower / (pilotPower + pilotEvery - 1)

	// The other subcarriers of a band hold two values each: first the header's, then the picture's.
	headerValues  = 128
	pictureValues = 2*(bandWidth-bandPilots) - headerValues

	// Ring is how many samples after the symbol a receiver still listens for its echoes.
	Ring = rate * 45 / 100
)

// Settings are the sender's choices. A receiver needs only Compand.
type Settings struct {
	SNR     float64 // of the sent sound, in dB
	PlanSNR float64 // how far below the sound the room's noise is expected, in dB
	Compand float64 // each block of coefficients is divided by its strength to this power
}

// hertz is the middle of a band.
func hertz(band int) float64 { return (lowest + (float64(band)+0.5)*bandWidth) * rate / samples }

// twists turn each subcarrier by its own angle, so that the symbol sounds like noise whatever it holds.
var twists = sync.OnceValue(func() []complex128 {
	stream, all := random.New("air twists"), make([]complex128, bands*bandWidth)
	for i := range all {
		all[i] = cmplx.Rect(1, 2*math.Pi*stream.Uniform())
	}
	return all
})

// dataCarrier is the place in its band of the i-th subcarrier that is no pilot.
func dataCarrier(i int) int {
	k := i/(pilotEvery-1)*pilotEvery + i%(pilotEvery-1)
	if k%pilotEvery >= firstPilot {
		k++
	}
	return k
}

func power(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

func fromDecibels(dB float64) float64 { return math.Pow(10, dB/10) }

// tiny keeps a division by the power of silence finite.
const tiny = 1e-30
