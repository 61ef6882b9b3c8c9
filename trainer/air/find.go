package air

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// Recording fills dst with mono samples at 44.1 kHz from an offset on, and with zeros past its end.
type Recording func(dst []float32, offset int64) error

// The search works on short frames, a whole number of which make a period.
const (
	frame, hop   = 1024, 735
	periodFrames = period / hop
	firstBin     = lowest*frame/samples + 1
	bins         = bands * bandWidth * frame / samples
	cellFrames   = 15 // the steps in which a start is sought

	worstClock = 250e-6 // how far the recorder's clock may be from the player's
)

// Find searches a recording of that many samples for a picture. It gives the clearest, or nil if there is none.
func Find(read Recording, length int64) (*Reception, error) {
	starts, err := likelyStarts(read, length)
	if err != nil {
		return nil, err
	}
	for _, start := range starts {
		const slack = 3 * period
		sound, from := make([]float32, samples+2*slack), start-slack
		if err := read(sound[max(-from, 0):], max(from, 0)); err != nil {
			return nil, err
		}
		clock := 1 + clockError(sound[slack:][:samples+frame])
		sound = resample(sound, slack, clock)
		// The pilots repeat, so they place the symbol only within a period. The header tells which.
		at := slack + loudestEcho(sound[slack:][:samples])
		for _, periods := range []int{0, -1, 1, -2, 2} {
			if r := demodulate(sound[at+periods*period-early:]); r != nil {
				return r, nil
			}
		}
	}
	return nil, nil
}

// framer transforms short frames of a sound.
type framer struct {
	fft            *fourier.FFT
	hann, windowed []float64
	spectrum       []complex128
}

func newFramer() *framer {
	f := &framer{fourier.NewFFT(frame), make([]float64, frame), make([]float64, frame), make([]complex128, frame/2+1)}
	for i := range f.hann {
		f.hann[i] = (1 - math.Cos(2*math.Pi*float64(i)/frame)) / 2
	}
	return f
}

// transform's result lasts until the next call.
func (f *framer) transform(sound []float32) []complex128 {
	for i, v := range sound[:frame] {
		f.windowed[i] = f.hann[i] * float64(v)
	}
	return f.fft.Coefficients(f.spectrum, f.windowed)
}

// phases drops the bins' magnitudes, so that a loud moment counts no more than a quiet one.
func (f *framer) phases(sound []float32) (unit [bins]complex128) {
	for i, z := range f.transform(sound)[firstBin:][:bins] {
		unit[i] = z * complex(1/math.Sqrt(power(z)+tiny), 0)
	}
	return unit
}

func bandOfBin(bin int) int { return ((firstBin+bin)*samples/frame - lowest) / bandWidth }

// undo turns back the phase that pilots near a frequency gain in one period, if the clock is off by that share.
func undo(hertz, clockError float64) complex128 {
	return cmplx.Rect(1, 2*math.Pi*(hertz*period/rate*clockError-float64(firstPilot)/pilotEvery))
}

// evidence scores a band by its correlation over that many pairs of frames. Pilots give up to 0.16, and much more is a steady tone.
func evidence(sum float64, pairs int) float64 {
	correlation := sum / float64(pairs) * bands / bins
	if correlation < 0 || correlation > 0.3 {
		return 0
	}
	return correlation * correlation
}

// likelyStarts finds the stretches that are most like themselves one period later. No room changes that likeness.
func likelyStarts(read Recording, length int64) (starts []int64, err error) {
	const periodCells, span, tries = periodFrames / cellFrames, (pilotEvery - 1) * periodFrames / cellFrames, 3
	f, past, sound := newFramer(), make([][bins]complex128, periodFrames), make([]float32, period+frame)
	var cells [][bands]complex128
	for at := int64(0); at < length+2*period; at += period {
		if err := read(sound, at); err != nil {
			return nil, err
		}
		var sums [periodCells][bands]complex128
		for i := range past {
			now := f.phases(sound[i*hop:])
			for bin, z := range &now {
				sums[i/cellFrames][bandOfBin(bin)] += z * cmplx.Conj(past[i][bin])
			}
			past[i] = now
		}
		cells = append(cells, sums[:]...)
	}

	var turns [][bands]complex128
	for clock := -worstClock; clock <= worstClock; clock += 5e-6 {
		turns = append(turns, [bands]complex128{})
		for b := range bands {
			turns[len(turns)-1][b] = undo(hertz(b), clock)
		}
	}
	scores := make([]float64, len(cells))
	var sum [bands]complex128
	for last := range cells {
		for b := range sum {
			if sum[b] += cells[last][b]; last >= span {
				sum[b] -= cells[last-span][b]
			}
		}
		for i := range turns {
			var score float64
			for b, z := range &sum {
				score += evidence(real(z*turns[i][b]), span*cellFrames)
			}
			scores[last] = max(scores[last], score)
		}
	}
	for len(starts) < tries && floats.Max(scores) > 0 {
		last := floats.MaxIdx(scores)
		starts = append(starts, max(int64(last+1)*cellFrames*hop-samples, -period))
		clear(scores[max(last-2*periodCells, 0):min(last+2*periodCells, len(scores))])
	}
	return starts, nil
}

// clockError is the share by which a recorded symbol is too long. It compares every period with every other.
func clockError(sound []float32) float64 {
	f, frames := newFramer(), make([][bins]complex128, pilotEvery*periodFrames)
	var sums [bins][pilotEvery]complex128 // by the periods between two frames
	pairs := 0
	for i := range frames {
		frames[i] = f.phases(sound[i*hop:])
		for lag := 1; lag*periodFrames <= i; lag, pairs = lag+1, pairs+1 {
			for bin, z := range &frames[i-lag*periodFrames] {
				sums[bin][lag] += frames[i][bin] * cmplx.Conj(z)
			}
		}
	}
	best := func(around, reach, step float64) float64 {
		var tried [][2]float64
		for clock := around - reach; clock <= around+reach; clock += step {
			var byBand [bands]float64
			for bin := range sums {
				turn, sum := undo(float64(firstBin+bin)*rate/frame, clock), complex128(0)
				for _, z := range slices.Backward(sums[bin][1:]) {
					sum = (sum + z) * turn
				}
				byBand[bandOfBin(bin)] += real(sum)
			}
			var score float64
			for _, sum := range byBand {
				score += evidence(sum, pairs)
			}
			tried = append(tried, [2]float64{score, clock})
		}
		return slices.MaxFunc(tried, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })[1]
	}
	return best(best(0, worstClock, 1e-6), 1e-6, 0.02e-6)
}

// resample reads a sound in steps of about one sample, through a windowed sinc. The sample at fixed keeps its place.
func resample(sound []float32, fixed int, step float64) []float32 {
	const taps, phases = 24, 1024
	kernels := make([][taps]float32, phases)
	for phase := range kernels {
		for tap := range taps {
			x := math.Pi * (float64(tap-taps/2+1) - (float64(phase)+0.5)/phases)
			kernels[phase][tap] = float32(math.Sin(x) / x * (1 + math.Cos(2*x/taps)) / 2)
		}
	}
	result := make([]float32, len(sound))
	for i := range result {
		at := int((float64(fixed) + float64(i-fixed)*step) * phases)
		if first := at/phases - taps/2 + 1; first >= 0 && first+taps <= len(sound) {
			var sum float32
			for tap, v := range sound[first:][:taps] {
				sum += v * kernels[at%phases][tap]
			}
			result[i] = sum
		}
	}
	return result
}

// loudestEcho is how many samples after the sound's start the pilots arrive most strongly, within half a period either way.
func loudestEcho(sound []float32) int {
	total := make([]float64, bandPilots)
	for _, profile := range profiles(spectrumOf(sound)) {
		for delay := range total {
			total[delay] += profile[delay] + profile[(delay+1)%bandPilots] + profile[(delay+bandPilots-1)%bandPilots]/2
		}
	}
	return (floats.MaxIdx(total)*period/bandPilots+period/2)%period - period/2
}
