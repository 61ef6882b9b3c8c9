package kernels

import "math"

// RowLength is the number of values in the rows that SumRows works on.
const RowLength = 4 * Panel

// RowSums is a list of weighted sums of two rows. In one call, the processor can fetch many scattered rows at once.
type RowSums struct {
	words []int32 // dst, x and y in bytes, then the bits of a and b
	last  [3]int
}

// Add appends dst = a·x + b·y, by the rows' places.
func (r *RowSums) Add(dst int, a float32, x int, b float32, y int) {
	r.words = append(r.words, int32(4*dst), int32(4*x), int32(4*y), int32(math.Float32bits(a)), int32(math.Float32bits(b)))
	r.last = [3]int{max(r.last[0], dst), max(r.last[1], x), max(r.last[2], y)}
}

// SumRows does the sums in order.
func (s *Set) SumRows(r *RowSums, dst, x, y []float32) {
	if s.sumRows != nil {
		s.sumRows(need(dst, r.last[0]+RowLength), need(x, r.last[1]+RowLength), need(y, r.last[2]+RowLength), &r.words[0], len(r.words)/5)
		return
	}
	for w := r.words; len(w) > 0; w = w[5:] {
		s.Combine(dst[w[0]/4:][:RowLength], math.Float32frombits(uint32(w[3])), x[w[1]/4:], math.Float32frombits(uint32(w[4])), y[w[2]/4:])
	}
}
