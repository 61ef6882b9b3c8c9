package search

import (
	"math"
	"math/rand/v2"
	"slices"

	"ablate/sweeps"
)

// Method proposes the points of a search.
type Method interface {
	// Propose gives point number n, in the unit cube. It is a function of the seed, n and the history alone,
	// so a search needs no saved state beyond its trials.
	Propose(n int, history []Observation) []float64
}

// Space is what a method searches.
type Space struct {
	Distributions []sweeps.Distribution
	Objectives    int // besides the first
	Constraints   int

	// Mask gives a point with NaN for the parameters that do not apply there. Allows is false for a point
	// that is excluded, impossible or drawn already. Either may be nil.
	Mask   func(point []float64) []float64
	Allows func(point []float64) bool
}

func (s Space) mask(point []float64) []float64 {
	if s.Mask == nil {
		return point
	}
	return s.Mask(point)
}

func (s Space) allows(point []float64) bool { return s.Allows == nil || s.Allows(point) }

// Observation is a point that has been proposed, and what came of it. A lower Loss is better.
type Observation struct {
	Point   []float64 // NaN for a parameter that does not apply
	Loss    float64   // +Inf for a failure
	Others  []float64 // the further objectives' losses, and each constraint's excess; NaN if not known
	Stopped bool      // cut short as unpromising
	Pending bool      // no result yet
	Earlier bool      // from another sweep
}

func (o Observation) failed() bool { return math.IsInf(o.Loss, 1) }

// metric is Loss for 0, and after that Others.
func (o Observation) metric(i int) float64 {
	if i == 0 {
		return o.Loss
	}
	return o.Others[i-1]
}

// feasible reports whether an observation is known to meet the constraints.
func (s Space) feasible(o Observation) bool {
	return !o.failed() && !slices.ContainsFunc(o.Others[s.Objectives:], func(excess float64) bool { return excess > 0 || math.IsNaN(excess) })
}

// New gives the method of a name, or nil if there is none. Adaptive methods read the history.
func New(name string, space Space, seed uint64) (method Method, adaptive bool) {
	switch name {
	case "random":
		return random{len(space.Distributions), seed}, false
	case "sobol":
		return newSobol(len(space.Distributions), seed), false
	case "bayes":
		return newBayes(space, seed), true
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
