package cpu

import "math"

// Each cell of a row waits for the one before it, which leaves most of a core idle. So two rows are taken together,
// one a cell behind the other. The sums and their order are those of a single row.

// paired reports whether rows i and i+1 are such a pair. They must have all their cells.
func (a *alignment) paired(i int) bool {
	return i%2 == 0 && i >= a.lead && i+a.cells < a.n+a.lead && a.cells > 1
}

// sumTwoRows is sumRow twice. It asks for cells between 2^-128 and 2^128, which leaves room for the rescaling that it skips.
func sumTwoRows(first, second, above, firstAffinities, secondAffinities []float64, mirrored bool) bool {
	const lowest, outside = (1023 - 128) << 52, 15 << 60
	n := len(firstAffinities) - 1
	var upper, lower float64 // the latest cell of each row
	if mirrored {
		upper = above[1]
	}
	upper = firstAffinities[0] * (above[0] + above[1] + upper)
	if first[0] = upper; mirrored {
		lower = firstAffinities[1] * (above[1] + above[2] + upper)
	}
	spread := math.Float64bits(upper) - lowest
	last, lastAffinity := &second[n], secondAffinities[n]
	diagonal := above[1]
	first, second, above, firstAffinities, secondAffinities = first[1:][:n], second[:n], above[2:][:n], firstAffinities[1:][:n], secondAffinities[:n]
	for c, up := range above {
		next := firstAffinities[c] * (diagonal + up + upper)
		lower = secondAffinities[c] * (upper + next + lower)
		first[c], second[c], upper, diagonal = next, lower, next, up
		spread |= (math.Float64bits(next) - lowest) | (math.Float64bits(lower) - lowest)
	}
	*last = lastAffinity * (upper + lower)
	return (spread|(math.Float64bits(*last)-lowest))&outside == 0
}

// pullTwoRows is sumOnward and pull for row i+1 and then row i, with frames of one sample. Forces take the place of the paths.
func (a *alignment) pullTwoRows(i int, onward []float64) {
	n := a.cells - 1
	upperRow, lowerRow, upperAffinities, lowerAffinities := a.row(i), a.row(i+1), a.affinitiesOf(i), a.affinitiesOf(i+1)
	upperX, lowerX, y, gradient := a.x[i], a.x[i+1], a.y[i:], a.gradient[i:]
	twice := -1 // the cell whose right neighbour has an image below it
	if a.mirrored {
		twice = 0
	}

	rest := onward[n] + onward[n+1]
	lower, upper := lowerAffinities[n]*rest, 0.0 // the latest cell of each row
	lowerRow[n] = lowerRow[n] * rest * (y[n+1] - lowerX)
	gradient[n+1] += lowerRow[n]
	{ // Cell c of the lower row and cell c+1 of the upper are in one column. Slices of one length need no bounds checks.
		upperRow, lowerRow, upperAffinities, lowerAffinities := upperRow[1:][:n], lowerRow[:n], upperAffinities[1:][:n], lowerAffinities[:n]
		y, gradient, below, next, moved := y[1:][:n], gradient[1:][:n], onward[:n], onward[n], onward[2:][:n]
		for c := n - 1; c >= 0; c-- {
			lowerRest := below[c] + next + lower
			if c == twice {
				lowerRest = next + 2*lower
			}
			next = below[c]
			left := lowerAffinities[c] * lowerRest
			upperRest := left + lower + upper
			lower, upper = left, upperAffinities[c]*upperRest
			lowerForce, upperForce := lowerRow[c]*lowerRest*(y[c]-lowerX), upperRow[c]*upperRest*(y[c]-upperX)
			moved[c], lowerRow[c], upperRow[c], gradient[c] = upper, lowerForce, upperForce, gradient[c]+lowerForce+upperForce
		}
	}
	if !a.mirrored {
		onward[1] = upperAffinities[0] * (lower + upper)
		gradient[0] += upperRow[0] * (lower + upper) * (y[0] - upperX)
		return
	}
	onward[1] = upperAffinities[0] * (lower + 2*upper)
	lower, upper = 0, 0
	for c := 1; c <= n; c++ {
		lower, upper = lower+lowerRow[c], upper+upperRow[c]
	}
	gradient[1] -= lower
	gradient[0] -= upper
}
