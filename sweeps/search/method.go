package search

import (
	"math/rand/v2"

	"ablate/sweeps"
)

// Method proposes the points of a search.
type Method interface {
	// Propose gives point number n, in the unit cube. It is a function of the seed, n and the history alone,
	// so a search needs no saved state beyond its trials.
	Propose(n int, history []Observation) []float64
}

// Observation is a point that has been proposed, and what came of it. A lower Loss is better.
type Observation struct {
	Point   []float64
	Loss    float64 // +Inf for a failure
	Stopped bool    // cut short as unpromising, so it ranks behind all that ran to their end
	Pending bool    // no result yet
}

// New gives the method of a name, or nil if there is none. Adaptive methods read the history.
func New(name string, space []sweeps.Distribution, seed uint64) (method Method, adaptive bool) {
	switch name {
	case "random":
		return random{len(space), seed}, false
	case "sobol":
		return newSobol(len(space), seed), false
	case "bayes":
		return newTPE(space, seed), true
	}
	return nil, false
}

// Names lists the methods that New knows.
func Names() []string { return []string{"random", "sobol", "bayes"} }

// stream is the random numbers of point n. Neighbouring seeds and points give unrelated streams.
func stream(seed uint64, n int) *rand.Rand {
	mixer := rand.NewPCG(seed, uint64(n))
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

// random draws each coordinate independently.
type random struct {
	dimensions int
	seed       uint64
}

func (r random) Propose(n int, _ []Observation) []float64 {
	rng := stream(r.seed, n)
	point := make([]float64, r.dimensions)
	for i := range point {
		point[i] = rng.Float64()
	}
	return point
}
