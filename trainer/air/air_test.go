package air

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/dsp/fourier"

	"ablate/trainer/media"
	"ablate/trainer/quality"
	"ablate/trainer/random"
	"ablate/trainer/synthetic"
)

var usual = Settings{SNR: 20, PlanSNR: 34, Compand: 0.42}

func generator(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

func scene(seed uint64) []float32 {
	pixels, picture := make([]uint8, 3*area), make([]float32, 3*area)
	synthetic.Picture(pixels, side, generator(seed))
	media.Levels(picture, pixels)
	return picture
}

func made(n int, fill func([]float32, *rand.Rand), seed uint64) []float32 {
	sound := make([]float32, n)
	fill(sound, generator(seed))
	return sound
}

// record plays a sound in a room with pink noise 35 dB below it, and records it on a clock that is off by that share.
func record(sound, room []float32, clockError float64) []float32 {
	const n = 600_000
	fft, r := fourier.NewFFT(n), generator(9)
	transform := func(x []float32) []complex128 {
		padded := make([]float64, n)
		for i, v := range x {
			padded[i] = float64(v)
		}
		return fft.Coefficients(nil, padded)
	}
	heard, noise := transform(sound), make([]complex128, n/2+1)
	for k, z := range transform(room) {
		heard[k] *= z
		noise[k] = complex(r.NormFloat64(), r.NormFloat64()) / complex(math.Sqrt(max(float64(k)*rate/n, 50)), 0)
	}
	level := math.Sqrt(energy(heard) / energy(noise) * n / samples * fromDecibels(-35))
	for k := range heard {
		heard[k] += noise[k] * complex(level, 0)
	}
	recorded := make([]float32, n)
	for i, v := range fft.Sequence(nil, heard) {
		recorded[i] = float32(-v / n / 10)
	}
	return resample(recorded, 0, 1/(1+clockError))
}

func find(t *testing.T, sound []float32) *Reception {
	t.Helper()
	r, err := Find(func(dst []float32, offset int64) error {
		clear(dst)
		copy(dst, sound[min(offset, int64(len(sound))):])
		return nil
	}, int64(len(sound)))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func psnr(secret []float32, r *Reception) float64 {
	picture, _ := r.Picture(usual.Compand)
	return quality.PSNR(secret, picture)
}

func TestTheTransformsLoseNothing(t *testing.T) {
	picture := scene(1)
	coefficients := analyse(picture)
	spread(coefficients)
	gather(coefficients)
	if got := quality.PSNR(picture, synthesise(coefficients)); got < 100 {
		t.Errorf("PSNR %.1f", got)
	}
}

func TestTheSoundHasTheSNRAskedFor(t *testing.T) {
	picture, cover := scene(2), made(samples, synthetic.Sound, 2)
	for _, snr := range []float64{14, 20, 26} {
		s := usual
		s.SNR = snr
		sent := s.Send(picture, cover)
		if got, quality := quality.SNR(cover, sent), psnr(picture, Receive(sent)); math.Abs(got-snr) > 0.01 || quality < 30 {
			t.Errorf("at %g dB: SNR %.2f, PSNR %.1f", snr, got, quality)
		}
	}
}

func TestAPictureIsFoundInARecording(t *testing.T) {
	for seed, clock := range []float64{-180e-6, 0, 73e-6} {
		seed := uint64(seed)
		picture, cover, room := scene(seed), made(samples+2*rate, synthetic.Sound, seed), made(rate, synthetic.Room, seed)
		sent := append(usual.Send(picture, cover[:Lead]), cover[Lead:]...)
		other := made(int(seed)*333_333+1000, synthetic.Sound, seed+10)
		got := psnr(picture, find(t, slices.Concat(other, make([]float32, rate/5), record(sent, room, clock), other)))

		noise := random.Fill(samples, 1, generator(seed).NormFloat64)
		simulated := psnr(picture, usual.Simulate(picture, cover[:samples], Room{room, 1, 35, noise}))
		if got < 28 || math.Abs(got-simulated) > 3 {
			t.Errorf("seed %d: PSNR %.1f through the room, and %.1f as training simulates it", seed, got, simulated)
		}
	}
}

func TestACutOffEndCostsThePictureGradually(t *testing.T) {
	picture := scene(4)
	recorded, before := record(usual.Send(picture, made(samples, synthetic.Sound, 4)), made(rate, synthetic.Room, 4), 50e-6), math.Inf(1)
	for _, seconds := range []int{11, 9, 7} {
		got := psnr(picture, find(t, recorded[:seconds*rate]))
		if got < 20 || got > before {
			t.Errorf("PSNR %.1f from %d s, and %.1f from more", got, seconds, before)
		}
		before = got
	}
}

func TestNothingIsFoundWhereThereIsNothing(t *testing.T) {
	looped := slices.Repeat(made(period, synthetic.Sound, 5), 10)
	for name, sound := range map[string][]float32{"empty": nil, "silence": make([]float32, samples), "a cover": made(samples, synthetic.Sound, 5), "a loop": looped} {
		if find(t, sound) != nil {
			t.Errorf("found a picture in %s", name)
		}
	}
}

func TestPlainPicturesAndAWhiteCover(t *testing.T) {
	white := random.Fill(samples, 0.1, generator(6).NormFloat64)
	for _, grey := range []float32{0, 0.5, 1} {
		picture := slices.Repeat([]float32{grey}, 3*area)
		sent := usual.Send(picture, white)
		if snr, got := quality.SNR(white, sent), psnr(picture, Receive(sent)); snr < 15 || !(got > 35) {
			t.Errorf("grey %g: SNR %.1f, PSNR %.1f", grey, snr, got)
		}
	}
}
