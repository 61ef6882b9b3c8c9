// Package benchmark measures the time and memory of training steps.
package benchmark

import (
	"context"
	"math"
	"runtime"
	"slices"
	"syscall"
	"time"

	"ablate/trainer/model"
	"ablate/trainer/ops"
	"ablate/trainer/params"
	"ablate/trainer/random"
)

// warmUp steps are not timed: they compile the graph and touch its memory.
const warmUp = 2

// Steps trains on fresh noise and returns the median time of a step. It takes at least that many steps, for at least that long.
func Steps(ctx context.Context, c params.Config, device ops.Device, steps int, least time.Duration) (time.Duration, error) {
	m, err := model.New(c, device)
	if err != nil {
		return 0, err
	}
	m.Initialise(c.Seed)
	stream, batch := random.New("benchmark"), make([]model.Sample, c.Batch)
	var times []time.Duration
	for total := time.Duration(0); len(times) < warmUp+steps || total < least; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for i := range batch {
			redraw(&batch[i], c, stream)
		}
		start := time.Now()
		if _, err := m.Step(batch, len(times)+1); err != nil {
			return 0, err
		}
		if times = append(times, time.Since(start)); len(times) > warmUp {
			total += times[len(times)-1]
		}
	}
	return median(times[warmUp:]), nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// redraw gives a sample new values. Under any curriculum it meets a room, as it does once the ramp has begun.
func redraw(s *model.Sample, c params.Config, stream *random.Stream) {
	fill := func(values *[]float32, n int, scale float64, draw func() float64) {
		*values = slices.Grow((*values)[:0], n)
		for range n {
			*values = append(*values, float32(scale*draw()))
		}
	}
	fill(&s.Secret, 3*c.ImageSize*c.ImageSize, 1, stream.Uniform)
	fill(&s.Cover, c.Samples(), 0.1*math.Sqrt(3), stream.Signed)
	if c.NoiseSNR != nil {
		fill(&s.Noise, c.Samples(), 1, stream.Signed)
	}
	if c.Curriculum != "none" {
		s.Wet = 0.5
		fill(&s.Response, c.Samples(), 1, stream.Signed)
	}
}

// PeakMemory is the most that this process has held in memory, in MiB.
func PeakMemory() (int64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		return usage.Maxrss >> 20, err
	}
	return usage.Maxrss >> 10, err
}
