package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/fourier"
	"ablate/trainer/ops"
)

// frameGroup is how many frames are transformed together. They lie side by side, so that every step of a
// transform is a matrix product, or a sum of whole rows.
const frameGroup = kernels.RowLength

// basis takes frames [samples, frameGroup] to as many rows of coefficients, from which a table makes the spectrum.
type basis struct {
	fourier.Plan
	// Both may use either buffer, and return the one with the result.
	forward, transposed func(rows, spare []float32) []float32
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

func (d *Device) newBasis(t ops.Transform) basis {
	b := basis{Plan: fourier.New(t)}
	across, acrossBack := d.square(b.Q, frameGroup, b.Across)
	var down, downBack func(dst, src []float32)
	if b.P > 1 {
		down, downBack = d.square(b.P, b.Q*frameGroup, b.Down)
	}
	both := func(across, down func(dst, src []float32)) func(rows, spare []float32) []float32 {
		return func(rows, spare []float32) []float32 {
			for i := range b.P {
				across(spare[i*b.Q*frameGroup:], rows[i*b.Q*frameGroup:])
			}
			if down == nil {
				return spare
			}
			down(rows, spare)
			return rows
		}
	}
	b.forward, b.transposed = both(across, down), both(acrossBack, downBack)
	return b
}
