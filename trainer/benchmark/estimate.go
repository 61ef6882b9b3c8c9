package benchmark

import (
	"runtime"
	"sync"
	"time"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/params"
)

// Estimate is roughly the time of a training step on all of this machine's cores, without taking one.
func Estimate(c params.Config) time.Duration {
	return time.Duration(float64(c.Batch) * work(c) / peakRate() / float64(runtime.GOMAXPROCS(0)) * float64(time.Second))
}

// work is a step's cost, in the multiply-accumulates that the fastest kernel would do in its time.
// The factors are a rough fit to measured steps.
func work(c params.Config) float64 {
	if c.Air() {
		return 8e8 + 3e5*float64(c.Width*(c.Width+48))
	}
	bins, frames := c.Plane()
	plane, picture, width := float64(bins*frames), float64(4*c.ImageSize*c.ImageSize), float64(c.Width)
	net := func(pixels, in, out float64) float64 {
		return pixels*(width*(4.5*width+60+50*in)+100*out*out) + 15000*width*width
	}
	copies := plane / picture
	var nets float64
	switch c.Embedding {
	case "stretch":
		nets = net(plane, 1, 1) + net(picture, 1, 1)
	case "ws-replicate":
		nets = net(picture, 1, 1) + net(picture, copies, 1)
	case "multichannel":
		nets = net(picture/4, 3, 4*copies) + net(picture/4, 4*copies, 3)
	case "lattice":
		const side = 64.0
		in, out := picture/4*3/(side*side), plane/(side*side)
		nets = net(side*side, in, out) + net(side*side, out, in)
	default:
		nets = net(picture, 1, 1) + net(plane, 1, 1)
	}
	if c.Carrier == "both" {
		nets *= 2
	}
	rest := 2500 * plane
	if c.Channel == "waveform" || c.Curriculum != "none" {
		rest *= 1.7
	}
	if c.WaveformLoss == "softdtw" && c.DTWFrame > 0 {
		rest += 900 * float64(c.Samples()/c.DTWFrame*(2*c.DTWBand+1))
	}
	return nets + rest
}

// peakRate is one core's multiply-accumulates a second, in the best of a few short tries.
var peakRate = sync.OnceValue(func() (best float64) {
	const n = 64
	product := kernels.Available()[0].Product(kernels.Product{Rows: n, Columns: n, ARow: n, CRow: n, Terms: kernels.Steps(n, 1, n)})
	a, c := make([]float32, n*n), make([]float32, n*n)
	for began := time.Now(); time.Since(began) < 2*time.Millisecond; {
		start := time.Now()
		product(c, a, a, nil)
		best = max(best, n*n*n/max(time.Since(start), time.Microsecond).Seconds())
	}
	return best
})
