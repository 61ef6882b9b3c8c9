package air

import (
	"math"
	"slices"
	"sync"

	"ablate/trainer/random"
)

// spread is a random rotation. Each result is a sum of thousands of values, so a subcarrier that the room cancels
// takes a little from many coefficients, and none whole. The values' number is a multiple of 128.
func spread(values []float32) {
	order, before := shuffle(len(values)), make([]float32, len(values))
	for range 2 {
		copy(before, values)
		hadamard(before)
		for i, from := range order {
			values[i] = before[from] * float32(from&1*2-1)
		}
	}
}

// gather undoes spread.
func gather(values []float32) {
	order, after := shuffle(len(values)), make([]float32, len(values))
	for range 2 {
		copy(after, values)
		for i, from := range order {
			values[from] = after[i] * float32(from&1*2-1)
		}
		hadamard(values)
	}
}

var shuffles sync.Map // by length

func shuffle(n int) []int32 {
	if order, ok := shuffles.Load(n); ok {
		return order.([]int32)
	}
	stream, order := random.New("air shuffle"), make([]int32, n)
	for i := range order {
		j := stream.Uint64() % uint64(i+1)
		order[i] = order[j]
		order[j] = int32(i)
	}
	shuffles.Store(n, order)
	return order
}

// hadamard transforms each column of 128 rows. It is its own inverse.
func hadamard(values []float32) {
	const rows = 128
	for half := len(values) / rows; half < len(values); half *= 2 {
		for pair := range slices.Chunk(values, 2*half) {
			a, b := pair[:half], pair[half:][:half]
			for i := range a {
				a[i], b[i] = a[i]+b[i], a[i]-b[i]
			}
		}
	}
	scale(values, 1/math.Sqrt(rows))
}
