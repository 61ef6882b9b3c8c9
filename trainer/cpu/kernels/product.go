package kernels

import (
	"cmp"
	"unsafe"

	"ablate/trainer/ops"
)

// Start is what a Product's sums begin with.
type Start int

// The starts.
const (
	FromZero Start = iota
	FromC
	FromColumnBias
	FromRowBias
)

// Product is C[r, j] = start + Σ A[r·ARow + first] · B[second + j], over the pairs in Terms.
// A list of terms in place of two strides lets one kernel serve matrix products, convolutions and transforms.
type Product struct {
	Rows, Columns  int // Columns is a multiple of Panel
	ARow, CRow     int
	BPanel, CPanel int // from one panel of a row to the next; 0 if they touch
	Terms          Offsets
	Start          Start
	Leaky          bool
}

// Multiply runs a Product. bias may be nil if it is not the start.
type Multiply func(c, a, b, bias []float32)

// piece is a rectangle of C that one assembly call covers with equal blocks.
type piece struct{ row, rows, rowBlocks, panel, panels, panelBlocks int }

// Product prepares p.
func (s *Set) Product(p Product) Multiply {
	p.BPanel, p.CPanel = cmp.Or(p.BPanel, Panel), cmp.Or(p.CPanel, Panel)
	if s.product[0][0] == nil {
		return p.plain
	}
	lastPanel := p.Columns/Panel - 1
	sizeA := (p.Rows-1)*p.ARow + p.Terms.last[0] + 1
	sizeB := p.Terms.last[1] + lastPanel*p.BPanel + Panel
	sizeC := (p.Rows-1)*p.CRow + lastPanel*p.CPanel + Panel
	var slope float32
	if p.Leaky {
		slope = ops.Slope
	}
	pieces := s.cut(p.Rows, lastPanel+1)
	return func(c, a, b, bias []float32) {
		need(a, sizeA)
		need(b, sizeB)
		need(c, sizeC)
		for _, q := range pieces {
			var first *float32
			switch p.Start {
			case FromColumnBias:
				first = &bias[:p.Columns:len(bias)][q.panel*Panel]
			case FromRowBias:
				first = &bias[:p.Rows:len(bias)][q.row]
			}
			s.product[q.rows-1][q.panels-1](&c[q.row*p.CRow+q.panel*p.CPanel], &a[q.row*p.ARow], &b[q.panel*p.BPanel], first,
				unsafe.SliceData(p.Terms.bytes), p.Terms.count(), 4*p.ARow, 4*p.CRow, 4*p.BPanel, 4*p.CPanel,
				q.rowBlocks, q.panelBlocks, int(p.Start), slope)
		}
	}
}

// cut covers rows × panels with the largest blocks there are. Rows are shared out evenly, since a thin block wastes loads.
func (s *Set) cut(rows, panels int) (pieces []piece) {
	blocks := (rows + len(s.product) - 1) / len(s.product)
	short, taller := rows/blocks, rows%blocks
	for _, band := range []piece{{rows: short + 1, rowBlocks: taller}, {row: taller * (short + 1), rows: short, rowBlocks: blocks - taller}} {
		for band.panels = len(s.product[0]); band.rowBlocks > 0 && band.panel < panels; band.panels-- {
			if band.panelBlocks = (panels - band.panel) / band.panels; band.panelBlocks > 0 && s.product[band.rows-1][band.panels-1] != nil {
				pieces = append(pieces, band)
				band.panel += band.panelBlocks * band.panels
			}
		}
	}
	return pieces
}

func (p Product) plain(c, a, b, bias []float32) {
	for panel := range p.Columns / Panel {
		for r := range p.Rows {
			out := c[r*p.CRow+panel*p.CPanel:][:Panel]
			for j := range out {
				switch p.Start {
				case FromZero:
					out[j] = 0
				case FromColumnBias:
					out[j] = bias[panel*Panel+j]
				case FromRowBias:
					out[j] = bias[r]
				}
			}
			p.addEight((*[8]float32)(out), a[r*p.ARow:], b[panel*p.BPanel:])
			p.addEight((*[8]float32)(out[8:]), a[r*p.ARow:], b[panel*p.BPanel+8:])
			if p.Leaky {
				plainLeaky(out, out)
			}
		}
	}
}

// addEight spells its sums out, so that the compiler keeps them in registers.
func (p *Product) addEight(c *[8]float32, a, b []float32) {
	c0, c1, c2, c3, c4, c5, c6, c7 := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
	for t := range p.Terms.count() {
		first, second := p.Terms.pair(t)
		x, y := a[first], (*[8]float32)(b[second:])
		c0, c1, c2, c3 = c0+x*y[0], c1+x*y[1], c2+x*y[2], c3+x*y[3]
		c4, c5, c6, c7 = c4+x*y[4], c5+x*y[5], c6+x*y[6], c7+x*y[7]
	}
	*c = [8]float32{c0, c1, c2, c3, c4, c5, c6, c7}
}
