package air

import (
	"math"
	"slices"
)

// Room is a way from the loudspeaker to the microphone, for training.
type Room struct {
	Response []float32
	Wet      float64   // in 0..1: the share of the response, and of the noise's amplitude
	NoiseSNR float64   // how far below the sound pink noise is when fully wet, in dB
	Noise    []float32 // params.AirSamples Gaussian draws of variance 1
}

// Simulate gives what a receiver would have after finding the picture and dividing the room out, without making
// the sound. A band has the room's gain there, its subcarriers fade at random, and the response is known only roughly.
func (s Settings) Simulate(picture, cover []float32, room Room) *Reception {
	source, sound := newSource(picture, s.Compand), powerSpectrum(cover, 16*frame)
	response := powerSpectrum(slices.Concat(make([]float32, frame), room.Response, make([]float32, frame)), frame/2)
	var total, heard float64
	for bin, p := range sound {
		total, heard = total+p, heard+p*response[bin]
	}
	var shares, gains, widths [bands]float64
	for bin := range bins {
		widths[bandOfBin(bin)]++
	}
	for bin := range bins {
		b := bandOfBin(bin)
		shares[b] += sound[firstBin+bin] / (total + tiny) / widths[b] * bins / bands
		gains[b] += response[firstBin+bin] * total / (heard + tiny) / widths[b]
	}
	p := s.choose(shares, source)
	values, level := source.values(len(p.used))
	r := &Reception{values, make([]float32, len(values)), level}

	const floor = 1e-9 // a 16-bit file's noise, roughly
	noise := room.Wet*room.Wet*fromDecibels(-room.NoiseSNR) + floor
	for i, b := range p.used {
		direct, echo := 1-room.Wet, room.Wet*math.Sqrt(gains[b]/2)
		gain := direct*direct + 2*echo*echo + tiny
		snr := equalised(p.mark*gain*loudspeaker(b)/(noise*pink(b))) / gain
		for k := i * pictureValues; k < (i+1)*pictureValues; k += 2 {
			draws := room.Noise[2*k:][:4]
			precision := min(snr*power(complex(direct+echo*float64(draws[0]), echo*float64(draws[1]))), 1e6) + 1e-12
			deviation := float32(1 / math.Sqrt(precision))
			r.values[k], r.values[k+1] = r.values[k]+deviation*draws[2], r.values[k+1]+deviation*draws[3]
			r.precision[k], r.precision[k+1] = float32(precision), float32(precision)
		}
	}
	return r
}

// powerSpectrum is summed over frames that start every step samples.
func powerSpectrum(sound []float32, step int) []float64 {
	f, sum := newFramer(), make([]float64, frame/2+1)
	for at := 0; at+frame <= len(sound); at += step {
		for bin, z := range f.transform(sound[at:]) {
			sum[bin] += power(z)
		}
	}
	return sum
}
