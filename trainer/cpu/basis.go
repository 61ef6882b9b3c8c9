package cpu

import (
	"math"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// frameGroup is how many frames are transformed together. They lie side by side, so that every step of a
// transform is a matrix product, or a sum of whole rows.
const frameGroup = 32

// basis takes frames [samples, frameGroup] to as many rows of coefficients, from which a table makes the spectrum.
type basis struct {
	slot func(sample int) int // the row that holds a sample
	// Both may use either buffer, and return the one with the result.
	forward, transposed func(rows, spare []float32) []float32
	table               []rowSum // for each row of the spectrum
}

// rowSum is a weighted sum of two rows.
type rowSum struct {
	rows    [2]int
	weights [2]float32
}

// square is the product of an n×n matrix and n rows of that many columns, which are as far apart.
func (d *Device) square(n, columns int, entry func(row, column int) float64) (forward, transposed func(dst, src []float32)) {
	product := d.set.Product(kernels.Product{Rows: n, Columns: columns, ARow: n, CRow: columns, Terms: kernels.Steps(n, 1, columns)})
	times := func(entry func(row, column int) float64) func(dst, src []float32) {
		matrix := d.heap.take(n * n)
		for i := range matrix {
			matrix[i] = float32(entry(i/n, i%n))
		}
		return func(dst, src []float32) { product(dst, matrix, src, nil) }
	}
	return times(entry), times(func(row, column int) float64 { return entry(column, row) })
}

// cosineBasis is the DCT as one dense matrix.
func (d *Device) cosineBasis(t ops.Transform) basis {
	forward, transposed := d.square(t.Bins, frameGroup, t.DCT)
	b := basis{
		slot:       func(sample int) int { return sample },
		forward:    func(rows, spare []float32) []float32 { forward(spare, rows); return spare },
		transposed: func(rows, spare []float32) []float32 { transposed(spare, rows); return spare },
	}
	for bin := range t.Bins {
		b.table = append(b.table, rowSum{[2]int{bin, bin}, [2]float32{1, 0}})
	}
	return b
}

// fourierBasis is the prime-factor DFT. A frame of p·q samples, p and q coprime (2047 = 23·89), is a p×q
// table whose two-dimensional DFT holds the frame's. Each side is transformed to real cosine and sine sums,
// for p + q multiplications a sample, and a bin's real and imaginary parts are each two such sums.
func (d *Device) fourierBasis(t ops.Transform) basis {
	n := t.Frame()
	p := int(math.Sqrt(float64(n)))
	for n%p != 0 || gcd(p, n/p) != 1 {
		p--
	}
	q := n / p
	slots := make([]int, n)
	for slot := range slots {
		slots[(q*(slot/q)+p*(slot%q))%n] = slot
	}
	across, acrossBack := d.square(q, frameGroup, realDFT(q))
	down, downBack := d.square(p, q*frameGroup, realDFT(p))
	both := func(across, down func(dst, src []float32)) func(rows, spare []float32) []float32 {
		return func(rows, spare []float32) []float32 {
			for i := range p {
				across(spare[i*q*frameGroup:], rows[i*q*frameGroup:])
			}
			down(rows, spare)
			return rows
		}
	}
	b := basis{
		slot: func(sample int) int { return slots[sample] }, table: make([]rowSum, 2*t.Bins),
		forward: both(across, down), transposed: both(acrossBack, downBack),
	}
	for bin := range t.Bins {
		cos1, sin1, sign1 := realRows(bin, p)
		cos2, sin2, sign2 := realRows(bin, q)
		b.table[bin] = rowSum{[2]int{cos1*q + cos2, sin1*q + sin2}, [2]float32{1, -sign1 * sign2}}
		b.table[t.Bins+bin] = rowSum{[2]int{sin1*q + cos2, cos1*q + sin2}, [2]float32{-sign1, -sign2}}
	}
	return b
}

// realDFT is the matrix, for odd n, of the cosines of frequencies 0 to n/2 and then the sines of 1 to n/2.
func realDFT(n int) func(row, sample int) float64 {
	return func(row, sample int) float64 {
		if row <= n/2 {
			return math.Cos(2 * math.Pi * float64(row*sample%n) / float64(n))
		}
		return math.Sin(2 * math.Pi * float64((row-n/2)*sample%n) / float64(n))
	}
}

// realRows finds a frequency's cosine and sine among realDFT's rows, and the sine's sign.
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

// transposeTable reverses a table in which no row is used more than twice.
func transposeTable(table []rowSum, rows int) []rowSum {
	back, used := make([]rowSum, rows), make([]int, rows)
	for i, sum := range table {
		for j, row := range sum.rows {
			if sum.weights[j] != 0 {
				back[row].rows[used[row]], back[row].weights[used[row]] = i, sum.weights[j]
				used[row]++
			}
		}
	}
	return back
}
