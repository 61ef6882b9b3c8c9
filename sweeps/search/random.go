package search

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
