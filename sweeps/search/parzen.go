package search

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"ablate/sweeps"
)

// parzen is a density on the unit cube: a mixture of the uniform prior and one kernel at each centre.
// Along a Number a kernel is a normal distribution cut off at the cube's faces.
// Along a Choice it keeps the centre's value, or else follows the prior.
type parzen struct {
	choices []*Choice // by dimension; nil for a Number
	centres [][]float64
	weights []float64 // of the centres, then of the prior; they add up to 1
	offsets []float64 // the log of each kernel's weight and normalising constant
	widths  []float64 // by dimension
	stray   float64   // the chance that a kernel leaves its centre's value of a Choice
	scratch []float64
}

// newParzen narrows its kernels as the search goes on. If ranked, earlier centres weigh more.
func newParzen(space []sweeps.Distribution, centres [][]float64, observed int, ranked bool) *parzen {
	n := len(centres)
	p := &parzen{
		choices: make([]*Choice, len(space)), widths: make([]float64, len(space)), centres: centres,
		weights: make([]float64, n+1), offsets: make([]float64, n), scratch: make([]float64, n+1),
		stray: 1 / (1 + math.Sqrt(float64(n))),
	}
	for i := range p.weights {
		p.weights[i] = 1
		if ranked && i < n {
			p.weights[i] = 2 * float64(n-i) / float64(n+1)
		}
	}
	floats.Scale(1/floats.Sum(p.weights), p.weights)
	for i := range centres {
		p.offsets[i] = math.Log(p.weights[i])
	}
	for d, distribution := range space {
		if p.choices[d], _ = distribution.(*Choice); p.choices[d] != nil {
			continue
		}
		p.widths[d] = width(distribution.(Number), observed)
		for i, centre := range centres {
			inside := (math.Erf((1-centre[d])/p.widths[d]/math.Sqrt2) + math.Erf(centre[d]/p.widths[d]/math.Sqrt2)) / 2
			p.offsets[i] -= math.Log(inside * p.widths[d] * math.Sqrt(2*math.Pi))
		}
	}
	return p
}

// wideAt is the number of points at which kernels are widest.
const wideAt = 10

func width(n Number, observed int) float64 {
	w := max(0.2*math.Pow(float64(observed)/wideAt, -0.7), 0.004)
	if n.step > 0 && n.high > n.low {
		w = max(w, 0.4*n.step/(n.high-n.low+n.step)) // a narrower kernel would never reach the next value
	}
	return w
}

func (p *parzen) sample(rng *rand.Rand) []float64 {
	kernel := 0
	for u := rng.Float64(); kernel < len(p.centres) && u >= p.weights[kernel]; kernel++ {
		u -= p.weights[kernel]
	}
	point := make([]float64, len(p.widths))
	for d := range point {
		switch {
		case kernel == len(p.centres), p.choices[d] != nil && rng.Float64() < p.stray:
			point[d] = rng.Float64()
		case p.choices[d] != nil:
			point[d] = p.centres[kernel][d]
		default:
			for point[d] = -1; point[d] < 0 || point[d] >= 1; {
				point[d] = p.centres[kernel][d] + p.widths[d]*rng.NormFloat64()
			}
		}
	}
	return point
}

func (p *parzen) logDensity(point []float64) float64 {
	logs := p.scratch
	copy(logs, p.offsets)
	logs[len(p.centres)] = math.Log(p.weights[len(p.centres)])
	for d, x := range point {
		choice := p.choices[d]
		if choice == nil {
			for i, centre := range p.centres {
				z := (x - centre[d]) / p.widths[d]
				logs[i] -= z * z / 2
			}
			continue
		}
		category := choice.category(x)
		low, high := choice.edges[category], choice.edges[category+1]
		same, other := math.Log(p.stray+(1-p.stray)/(high-low)), math.Log(p.stray)
		for i, centre := range p.centres {
			if centre[d] >= low && centre[d] < high {
				logs[i] += same
			} else {
				logs[i] += other
			}
		}
	}
	return floats.LogSumExp(logs)
}
