package synthetic

import (
	"math"
	"math/rand/v2"
	"testing"
)

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 1)) }

func levels(sound []float32) (rms, peak float64) {
	wide := make([]float64, len(sound))
	for i, v := range sound {
		wide[i] = float64(v)
	}
	return measure(wide)
}

func TestPicturesHaveContrastAndSmoothParts(t *testing.T) {
	pixels := make([]uint8, 3*64*64)
	var neighbours, strangers float64
	for seed := range 50 {
		Picture(pixels, 64, seeded(seed))
		for i := range 64*32 - 1 {
			neighbours += math.Abs(float64(pixels[i]) - float64(pixels[i+1]))
			strangers += math.Abs(float64(pixels[i]) - float64(pixels[i+64*32]))
		}
	}
	if mean := strangers / 50 / (64 * 32); mean < 25 || neighbours > strangers/3 {
		t.Errorf("far pixels differ by %.1f, and neighbours by %.2f of that", mean, neighbours/strangers)
	}
}

func TestSoundsAreAudibleAndUnclipped(t *testing.T) {
	sound := make([]float32, 16880)
	for seed := range 100 {
		Sound(sound, seeded(seed))
		if rms, peak := levels(sound); !(rms > 0.01 && peak < 1) {
			t.Errorf("sound %d: RMS %g, peak %g", seed, rms, peak)
		}
	}
}

func TestRoomsRingAndDieAway(t *testing.T) {
	room := make([]float32, 67522)
	for seed := range 30 {
		Room(room, seeded(seed))
		early, _ := levels(room[1000:3000])
		late, _ := levels(room[60000:])
		if !(room[0] == 1 && early > 1e-3 && late < early/30) {
			t.Errorf("room %d: direct %g, early %g, late %g", seed, room[0], early, late)
		}
	}
}
