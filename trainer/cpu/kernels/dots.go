package kernels

// Dots is C[r·CRow + first] += Σ A[r·ARow + j] · B[second + j] over j < N, for each pair in Columns.
type Dots struct {
	Rows, N    int // N is a multiple of Panel
	ARow, CRow int
	Columns    Offsets // a multiple of three
}

// Dots adds the products that d describes to c.
func (s *Set) Dots(d *Dots, c, a, b []float32) {
	need(a, (d.Rows-1)*d.ARow+d.N)
	need(b, d.Columns.last[1]+d.N)
	need(c, (d.Rows-1)*d.CRow+d.Columns.last[0]+1)
	if s.dots[0] == nil {
		for r := range d.Rows {
			for i := range d.Columns.count() {
				first, second := d.Columns.pair(i)
				c[r*d.CRow+first] += s.Dot(a[r*d.ARow:][:d.N], b[second:])
			}
		}
		return
	}
	const stretch = 80 * Panel // four rows of A this long stay in L1 while B streams by
	for j := 0; j < d.N; j += stretch {
		for r := 0; r < d.Rows; r += len(s.dots) {
			s.dots[min(len(s.dots), d.Rows-r)-1](&c[r*d.CRow], &a[r*d.ARow+j], &b[j],
				&d.Columns.bytes[0], d.Columns.count()/3, min(stretch, d.N-j), 4*d.ARow, 4*d.CRow)
		}
	}
}

// Dot is Σ x[i]·y[i] over x.
func (s *Set) Dot(x, y []float32) float32 {
	var sum float32
	done := 0
	if n := len(x) &^ (4*Panel - 1); n > 0 && s.dot != nil {
		sum, done = s.dot(&x[0], need(y, n), n), n
	}
	for i := done; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	return sum
}
