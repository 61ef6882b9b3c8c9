// Package random gives named streams of numbers that are the same on every machine and in every release.
package random

import (
	"hash/fnv"
	"math"
)

// Stream is SplitMix64. It is also a math/rand/v2 Source.
type Stream struct{ state uint64 }

// New starts a stream at the FNV-1a hash of its name.
func New(name string) *Stream {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // a hash never fails
	return &Stream{hash.Sum64()}
}

// Uint64 is the next 64 bits.
func (s *Stream) Uint64() uint64 {
	s.state += 0x9E3779B97F4A7C15
	z := s.state
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// Uniform is in [0, 1), and has 24 bits so that it is exact as a float32.
func (s *Stream) Uniform() float64 { return float64(s.Uint64()>>40) / (1 << 24) }

// Signed is in [-1, 1).
func (s *Stream) Signed() float64 { return 2*s.Uniform() - 1 }

// Normal has mean 0 and variance 1.
func (s *Stream) Normal() float64 {
	return math.Sqrt(-2*math.Log(1-s.Uniform())) * math.Cos(2*math.Pi*s.Uniform())
}

// Fill makes n values of draw times scale.
func Fill(n int, scale float64, draw func() float64) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(scale * draw())
	}
	return values
}
