package search

import (
	"math/bits"

	joekuo "github.com/c-bata/goptuna/sobol"
)

// sobol follows the Sobol' sequence, which covers the cube more evenly than random points do.
// The seed scrambles it in a way that keeps that evenness.
type sobol struct {
	seed   uint64
	engine *joekuo.Engine
	points [][]float64 // the sequence so far, unscrambled
}

func newSobol(dimensions int, seed uint64) *sobol {
	// The engine leaves out the origin, without which no run of 2^k points is balanced.
	return &sobol{seed, joekuo.NewEngine(uint32(max(dimensions, 1))), [][]float64{make([]float64, dimensions)}}
}

func (s *sobol) Propose(n int, _ []Observation) []float64 {
	for len(s.points) <= n {
		s.points = append(s.points, s.engine.Draw())
	}
	keys := stream(s.seed, -1)
	point := make([]float64, len(s.points[0]))
	for i := range point {
		point[i] = (float64(scramble(uint32(s.points[n][i]*(1<<32)), keys.Uint64())) + 0.5) / (1 << 32)
	}
	return point
}

// scramble flips each binary digit of x by a hash of the digits before it (Owen's scrambling).
func scramble(x uint32, key uint64) uint32 {
	var flips uint32
	for digit := range 32 {
		prefix := uint64(x)>>(32-digit) | 1<<digit
		high, low := bits.Mul64(prefix^key, 0x9e3779b97f4a7c15)
		flips = flips<<1 | uint32((high^low)*0xbf58476d1ce4e5b9>>63)
	}
	return x ^ flips
}
