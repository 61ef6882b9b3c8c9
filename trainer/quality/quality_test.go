package quality

import (
	"fmt"
	"math"
	"testing"

	"ablate/trainer/random"
)

func noisyPair(size int) (a, b []float32) {
	a = random.Fill(3*size*size, 1, random.New("a").Uniform)
	noise := random.New("b")
	for _, v := range a {
		b = append(b, float32(0.8*float64(v)+0.3*noise.Uniform()))
	}
	return a, b
}

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6) {
		t.Errorf("%s is %.9f, want %.9f", name, got, want)
	}
}

func TestScoresArePyTorchs(t *testing.T) {
	// From ssim, psnr and snr of bench/peer/pixinwav.py, in float64. The sizes alternate, as scratch memory is reused.
	for range 2 {
		for size, want := range map[int][3]float64{
			7:  {0.9528836546573257, 18.59209948225115, 13.618362486107804},
			64: {0.9233066436829315, 18.78852496617459, 14.045319464633879},
		} {
			a, b := noisyPair(size)
			near(t, "SSIM", SSIM(a, b), want[0])
			near(t, "PSNR", PSNR(a, b), want[1])
			near(t, "SNR", SNR(a, b), want[2])
		}
	}
}

func TestPerfectCopyHasFiniteScores(t *testing.T) {
	a, _ := noisyPair(16)
	near(t, "SSIM", SSIM(a, a), 1)
	near(t, "PSNR", PSNR(a, a), Ceiling)
	near(t, "correlation", Correlation(a, a), 1)
}

func TestChromaGoesFromGreyToTrueColour(t *testing.T) {
	secret, _ := noisyPair(16)
	faded := func(saturation float32) []float32 {
		out := make([]float32, len(secret))
		for i, v := range secret {
			luma := 0.299*secret[i%256] + 0.587*secret[256+i%256] + 0.114*secret[512+i%256]
			out[i] = luma + saturation*(v-luma)
		}
		return out
	}
	for saturation, want := range map[float32]float64{0: 0, 0.5: 0.75, 1: 1} {
		var c Colour
		c.Add(secret, faded(saturation))
		near(t, fmt.Sprint("chroma at saturation ", saturation), c.Chroma(), want)
	}
	var c Colour
	c.Add(faded(0), secret)
	if !math.IsNaN(c.Chroma()) {
		t.Errorf("a grey secret has chroma %g", c.Chroma())
	}
	c.Add(secret, secret)
	near(t, "chroma summed over the set", c.Chroma(), 0)
}

func BenchmarkSSIM(b *testing.B) {
	for _, size := range []int{64, 256} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for x, y := noisyPair(size); b.Loop(); {
				SSIM(x, y)
			}
		})
	}
}
