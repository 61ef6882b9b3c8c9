package cpu

import (
	"math"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// alignment is soft-DTW without its logarithms. With γ = 1, exp(−cost) of all paths to a cell is the cell's
// affinity exp(−distance) times the sum over the three cells before it: two additions and a product.
// Rows are rescaled by powers of two, which is exact, to stay in the range of a float64.
type alignment struct {
	set         *kernels.Set
	x, y        []float64 // y has `lead` frames of zeros before it, and spare ones after
	n, frame    int
	mirrored    bool // x is y, so the table is symmetric and only the half from the diagonal on is kept
	lead, cells int  // cell c of row i is in column i + c − lead
	paths       []float64
	ring        int       // masks row numbers: without a gradient, four rows of paths are enough
	scales      []float64 // what each row was multiplied by
	affinities  []float64 // of a run of rows
	width       int       // of a row of affinities
	gradient    []float64 // of total by y, laid out as y
	total       float64
	inRange     bool
}

const affinityRun = 64

func newAlignment(set *kernels.Set, x, y []float64, op ops.SoftDTW, n, band int, wantGradient bool) *alignment {
	a := &alignment{set: set, x: x[band*op.Frame:], y: y, n: n, frame: op.Frame, lead: band, cells: 2*band + 1, ring: 3}
	if a.mirrored = &x[0] == &y[0]; a.mirrored {
		a.y, a.lead, a.cells = a.x, 0, band+1
	}
	a.width = ceilDiv(a.cells, 8) * 8
	a.affinities, a.scales = make([]float64, affinityRun*a.width), make([]float64, n)
	rows := 4
	if wantGradient {
		rows, a.ring, a.gradient = n+1, -1, make([]float64, len(a.y))
	}
	a.paths = make([]float64, rows*(a.cells+1))
	return a
}

// row has one more cell than the band, which stays 0.
func (a *alignment) row(i int) []float64 { return a.paths[((i+1)&a.ring)*(a.cells+1):][:a.cells+1] }

// bounds are the cells of a row that lie inside the table.
func (a *alignment) bounds(i int) (from, to int) { return max(0, a.lead-i), min(a.cells, a.n-i+a.lead) }

func (a *alignment) affinitiesOf(i int) []float64 {
	return a.affinities[i%affinityRun*a.width:][:a.cells]
}

func (a *alignment) loadAffinities(first int) {
	rows := min(affinityRun, a.n-first)
	if a.frame == 1 {
		a.set.Affinities(a.affinities, a.x[first:][:ceilDiv(rows, 4)*4], a.y[first:], a.width)
		return
	}
	for r := range rows {
		for c := range a.cells {
			distance, y := 0.0, a.y[(first+r+c)*a.frame:]
			for k, x := range a.x[(first+r)*a.frame:][:a.frame] {
				distance += (x - y[k]) * (x - y[k])
			}
			a.affinities[r*a.width+c] = math.Exp(-distance)
		}
	}
}

func (a *alignment) forward() {
	for i := range min(4, a.n+1) {
		clear(a.row(i - 1))
	}
	a.row(-1)[a.lead] = 1
	exponent := 0
	// rescale gives what brings a row's centre back near 1, if it is far from it.
	rescale := func(centre float64) float64 {
		if centre <= 0x1p24 && centre >= 0x1p-24 {
			return 1
		}
		_, shift := math.Frexp(centre)
		exponent += shift
		return math.Ldexp(1, -shift)
	}
	for i := 0; i < a.n; i++ {
		if i%affinityRun == 0 {
			a.loadAffinities(i)
		}
		if a.paired(i) && sumTwoRows(a.row(i), a.row(i+1), a.row(i-1), a.affinitiesOf(i), a.affinitiesOf(i+1), a.mirrored) {
			by := rescale(a.row(i)[a.lead])
			a.scales[i], a.scales[i+1] = by*rescale(by*a.row(i + 1)[a.lead]), 1
			scale(a.row(i), a.scales[i])
			scale(a.row(i+1), a.scales[i])
			i++
			continue
		}
		if a.inRange = a.sumRow(i); !a.inRange {
			return
		}
		a.scales[i] = rescale(a.row(i)[a.lead])
		scale(a.row(i), a.scales[i])
	}
	a.inRange, a.total = true, -math.Log(a.row(a.n - 1)[a.lead])-float64(exponent)*math.Ln2
}

// sumRow fills a row, and reports whether its cells are between 2^-256 and 2^256.
func (a *alignment) sumRow(i int) bool {
	const lowest, outside = (1023 - 256) << 52, 7 << 61 // such a cell leaves the top three bits of (bits − lowest) clear
	from, to := a.bounds(i)
	row, above, left, spread := a.row(i)[from:to], a.row(i - 1)[from:], 0.0, uint64(0)
	if a.mirrored {
		left = above[1]
	}
	diagonal, above, affinities := above[0], above[1:][:len(row)], a.affinitiesOf(i)[from:to]
	for c, up := range above {
		left = affinities[c] * (diagonal + up + left)
		row[c], diagonal = left, up
		spread |= math.Float64bits(left) - lowest
	}
	return spread&outside == 0
}

func scale(row []float64, by float64) {
	if by == 1 {
		return
	}
	for c := range row {
		row[c] *= by
	}
}

// backward sums the paths from each cell to the end. Times those to the cell, that is the share of all paths that cross it.
func (a *alignment) backward() {
	clear(a.gradient)
	// onward[c+1] is the paths from cell c of the row below, with that cell's own affinity.
	onward, shares := make([]float64, a.cells+1), make([]float64, a.cells)
	onward[a.lead+1] = 1 / a.row(a.n - 1)[a.lead]
	for i := a.n - 1; i >= 0; i-- {
		if i == a.n-1 || i%affinityRun == affinityRun-1 {
			a.loadAffinities(i - i%affinityRun)
		}
		if a.frame == 1 && a.paired(i-1) && a.scales[i] == 1 {
			i--
			a.pullTwoRows(i, onward)
			scale(onward, a.scales[i])
			continue
		}
		from, to := a.bounds(i)
		if a.mirrored {
			from = 1
		}
		affinities := a.affinitiesOf(i)
		right := sumOnward(onward[from:to+1], shares[from:to], a.row(i)[from:], affinities[from:])
		if a.mirrored { // the cell below the diagonal's is the image of the one to its right
			onward[1] = affinities[0] * (onward[1] + 2*right)
		}
		a.pull(i, from, shares[from:to])
		scale(onward, a.scales[i])
	}
}

// sumOnward moves onward up by one row, and returns its first cell.
func sumOnward(onward, shares, paths, affinities []float64) (right float64) {
	n := len(shares)
	below, next, paths, affinities := onward[:n], onward[1:][:n], paths[:n], affinities[:n]
	for c := n - 1; c >= 0; c-- {
		rest := below[c] + next[c] + right
		right = affinities[c] * rest
		next[c], shares[c] = right, paths[c]*rest
	}
	return right
}

// pull adds half the gradient of the distances in one row, each times its share.
func (a *alignment) pull(i, from int, shares []float64) {
	for k := range a.frame {
		x, at, total := a.x[i*a.frame+k], (i+from)*a.frame+k, 0.0
		for _, share := range shares {
			force := share * (a.y[at] - x)
			a.gradient[at] += force
			total += force
			at += a.frame
		}
		if a.mirrored {
			a.gradient[i*a.frame+k] -= total
		}
	}
}

// softDTW leaves to the reference those inputs whose rows span more than a float64 can: very wide bands or long frames.
func (d *Device) softDTW(op ops.SoftDTW, c ops.Call) ops.Kernel {
	n := ceilDiv(c.In[0].Size(), op.Frame)
	band := min(op.Band, n-1)
	lead := band * op.Frame
	sent, cover := make([]float64, (n+2*band+12)*op.Frame), make([]float64, (n+2*band+12)*op.Frame)
	learning := c.OutGrad.Exists()
	across, within := newAlignment(d.set, cover, sent, op, n, band, learning), newAlignment(d.set, sent, sent, op, n, band, learning)
	baseline := newAlignment(d.set, cover, cover, op, n, band, false)
	all, exact := []*alignment{across, within, baseline}, d.Device.Bind(op, c)
	inRange := func() bool { return across.inRange && within.inRange && baseline.inRange }
	return ops.Kernel{
		Forward: func() {
			for i, v := range c.In[0].Data {
				sent[lead+i], cover[lead+i] = float64(v), float64(c.In[1].Data[i])
			}
			d.run(work{len(all), func(i int, _ *arena) {
				a := all[i]
				if a.forward(); a.inRange && a.gradient != nil {
					a.backward()
				}
			}})
			if c.Out.Data[0] = float32(across.total - (within.total+baseline.total)/2); !inRange() {
				exact.Forward()
			}
		},
		Backward: func() {
			if !inRange() {
				exact.Backward()
				return
			}
			for i := range c.InGrad[0].Data {
				c.InGrad[0].Data[i] = 2 * c.OutGrad.Data[0] * float32(across.gradient[lead+i]-within.gradient[i])
			}
		},
	}
}
