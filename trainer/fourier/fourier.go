// Package fourier plans the transform of a frame as small matrix products, which any device can run.
package fourier

import (
	"math"
	"slices"

	"ablate/trainer/ops"
)

// Plan lays a frame's samples out as P×Q rows, multiplies each run of Q rows by Across, and then, if P > 1,
// the P runs by Down. Table makes the spectrum of the result.
type Plan struct {
	P, Q         int
	Slots        []int // the row that holds each sample
	Across, Down func(row, column int) float64
	Table        Table
}

// Table has a sum for each row of its result.
type Table []RowSum

// RowSum is a weighted sum of two rows.
type RowSum struct {
	Rows    [2]int32
	Weights [2]float32
}

// New plans a transform.
func New(t ops.Transform) Plan {
	if t.Cosine {
		return dense(t)
	}
	return primeFactor(t)
}

// dense is the DCT as one square matrix. The MDCT has half as many bins as samples, and the table leaves the other rows out.
func dense(t ops.Transform) Plan {
	plan := Plan{P: 1, Q: t.Frame(), Across: t.DCT}
	for sample := range plan.Q {
		plan.Slots = append(plan.Slots, sample)
	}
	for bin := range t.Bins {
		plan.Table = append(plan.Table, rowSum(bin, 1, bin, 0))
	}
	return plan
}

// primeFactor is the prime-factor DFT. A frame of p·q samples, p and q coprime (2047 = 23·89), is a p×q
// table whose two-dimensional DFT holds the frame's. Each side is transformed to real cosine and sine sums,
// for p + q multiplications a sample, and a bin's real and imaginary parts are each two such sums.
func primeFactor(t ops.Transform) Plan {
	n := t.Frame()
	p := int(math.Sqrt(float64(n)))
	for n%p != 0 || gcd(p, n/p) != 1 {
		p--
	}
	q := n / p
	plan := Plan{P: p, Q: q, Slots: make([]int, n), Across: RealDFT(q), Down: RealDFT(p), Table: make(Table, 2*t.Bins)}
	for slot := range n {
		plan.Slots[(q*(slot/q)+p*(slot%q))%n] = slot
	}
	for bin := range t.Bins {
		cos1, sin1, sign1 := realRows(bin, p)
		cos2, sin2, sign2 := realRows(bin, q)
		plan.Table[bin] = rowSum(cos1*q+cos2, 1, sin1*q+sin2, -sign1*sign2)
		plan.Table[t.Bins+bin] = rowSum(sin1*q+cos2, -sign1, cos1*q+sin2, -sign2)
	}
	return plan
}

func rowSum(a int, aWeight float32, b int, bWeight float32) RowSum {
	return RowSum{[2]int32{int32(a), int32(b)}, [2]float32{aWeight, bWeight}}
}

// RealDFT is the matrix, for odd n, of the cosines of frequencies 0 to n/2 and then the sines of 1 to n/2.
func RealDFT(n int) func(row, sample int) float64 {
	return func(row, sample int) float64 {
		if row <= n/2 {
			return math.Cos(2 * math.Pi * float64(row*sample%n) / float64(n))
		}
		return math.Sin(2 * math.Pi * float64((row-n/2)*sample%n) / float64(n))
	}
}

// realRows finds a frequency's cosine and sine among RealDFT's rows, and the sine's sign.
func realRows(frequency, n int) (cos, sin int, sign float32) {
	switch k := frequency % n; {
	case k == 0:
		return 0, 0, 0
	case k <= n/2:
		return k, n/2 + k, 1
	default:
		return n - k, n/2 + n - k, -1
	}
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Weighed is a copy of the table with each sum multiplied by a weight.
func (t Table) Weighed(weight func(row int) float64) Table {
	t = slices.Clone(t)
	for row := range t {
		for i := range t[row].Weights {
			t[row].Weights[i] *= float32(weight(row))
		}
	}
	return t
}

// Transposed reverses a table over that many rows, none of which is used more than twice.
func (t Table) Transposed(rows int) Table {
	back, used := make(Table, rows), make([]int, rows)
	for i, sum := range t {
		for j, row := range sum.Rows {
			if sum.Weights[j] != 0 {
				back[row].Rows[used[row]], back[row].Weights[used[row]] = int32(i), sum.Weights[j]
				used[row]++
			}
		}
	}
	return back
}
