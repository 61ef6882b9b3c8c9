package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// backward cuts the image into bands of blocks. Each band has its own sums, which are then added in order.
func (t *thinDown) backward() func() {
	w, taps, wanted := t.channels, 9*t.x.C, t.call.InGrad
	bands := divisor(t.down, 1, min(max(4, t.down*t.across/8), 32))
	bandBlocks := t.down / bands
	const quarter = block / 2 / ops.Pool // cells along its side: so many fit in L1, with their gradients
	sparse := t.sparse(quarter, quarter, firstGrid)
	input := t.newInputGradient(bands)

	return func() {
		dz, filter := t.beginBackward()
		second, first := t.newParts(t.shared.take(9*w*w), bands), t.newParts(t.shared.take((taps+1)*w), bands)
		input.begin()
		t.run(work{bands, func(band int, scratch *arena) {
			dSecond, backFirst := second.zeroed(band), t.first.newBackward(first.zeroed(band), scratch)
			patch := scratch.take(t.x.C * patchSize)
			a1, d1 := scratch.take(w/panel*firstPanel), scratch.take(w/panel*firstPanel)
			addInput := input.band(band, scratch)
			var winners [4][]kernels.Winner
			for i := range bandBlocks * t.across {
				by, bx := band*bandBlocks+i/t.across, i%t.across
				for q := range winners {
					cell := t.blockCell(by, bx) + t.cell(q/2*quarter, q%2*quarter)
					winners[q] = sparse.List(winners[q], dz[cell:], t.winners[cell:])
				}
				t.convolveFirst(a1, patch, by, bx)
				for c := range w / panel {
					values, gradient := a1[c*firstPanel:], d1[c*firstPanel:][:firstPanel]
					clear(gradient)
					for q := range winners {
						corner := block / 2 * (q/2*firstGrid.Row + q%2*firstGrid.Column)
						t.set.Sparse(sparse, filter[c*t.filterPanel():], dSecond[c*t.filterPanel():], values[corner:], gradient[corner:], winners[q])
					}
					t.clearOutside(gradient, by, bx)
				}
				backFirst(d1, a1, patch)
				addInput(d1, i/t.across, bx)
			}
		}})
		t.run(t.sumChannels(wanted[4].Data, dz), input.merge(), second.sum(), first.sum())
		t.run(work{w / panel, func(c int, _ *arena) { t.storeGradient(c, second.total[c*t.filterPanel():]) }})
		copy(wanted[2].Data, first.total[copy(wanted[1].Data, first.total):])
	}
}

// inputGradient takes the gradient through the first convolution to the input, if that wants one.
// Patches overlap, so each band adds to planes of its own, which have the patch's margin.
type inputGradient struct {
	*thinDown
	bands, height, pitch int // height and pitch of a band's planes
	planes               []float32
	perTap, addTaps      kernels.Multiply
}

// A row of one tap's gradients has zeros before it, for the shifts of the taps to read.
const tapMargin, tapRow = 5 * panel, 5*panel + firstRoom

func (t *thinDown) newInputGradient(bands int) *inputGradient {
	g := &inputGradient{thinDown: t, height: t.x.H/bands + 4, pitch: t.x.W + 4}
	if t.call.InGrad[0].Exists() {
		g.bands = bands
	}
	g.perTap = t.set.Product(kernels.Product{
		Rows: 9 * t.x.C, Columns: firstRoom, ARow: t.channels, CRow: tapRow, Terms: kernels.Steps(t.channels, 1, firstRoom),
	})
	var shifts kernels.Offsets
	for tap := range 9 {
		shifts.Add(0, tap*t.x.C*tapRow+tapMargin-t.tapOffset(tap*t.x.C))
	}
	g.addTaps = t.set.Product(kernels.Product{Rows: 1, Columns: patchPitch * patchPitch, Terms: shifts})
	return g
}

func (g *inputGradient) begin() { g.planes = g.shared.take(g.bands * g.x.C * g.height * g.pitch) }

func (g *inputGradient) plane(band, c int) []float32 {
	return g.planes[(band*g.x.C+c)*g.height*g.pitch:][:g.height*g.pitch]
}

// band returns the function that adds one block of the band, given the gradient by its first convolution.
func (g *inputGradient) band(band int, scratch *arena) func(d1 []float32, by, bx int) {
	if g.bands == 0 {
		return func([]float32, int, int) {}
	}
	for c := range g.x.C {
		clear(g.plane(band, c))
	}
	planar, taps, patch := scratch.take(g.channels*firstRoom), scratch.zeros(9*g.x.C*tapRow+tapMargin), scratch.take(patchSize)
	return func(d1 []float32, by, bx int) {
		for c := range g.channels / panel {
			g.set.Transpose(planar[c*panel*firstRoom:], d1[c*firstPanel:], firstRoom, panel, firstRoom, panel)
		}
		g.perTap(taps[tapMargin:], g.call.In[1].Data, planar, nil)
		for c := range g.x.C {
			g.addTaps(patch, one, taps[c*tapRow:], nil)
			corner := g.plane(band, c)[by*block*g.pitch+bx*block:]
			for y := range patchPitch {
				g.set.Add(corner[y*g.pitch:][:patchPitch], patch[y*patchPitch:])
			}
		}
	}
}

// merge writes each band's rows, with what its neighbours' margins add to them.
func (g *inputGradient) merge() work {
	rows := g.height - 4
	return work{g.bands, func(band int, _ *arena) {
		for c := range g.x.C {
			for y := range rows {
				row := g.call.InGrad[0].Data[g.x.Index(c, band*rows+y, 0):][:g.x.W]
				copy(row, g.plane(band, c)[(y+2)*g.pitch+2:])
				if y < 2 && band > 0 {
					g.set.Add(row, g.plane(band-1, c)[(y+2+rows)*g.pitch+2:])
				}
				if y >= rows-2 && band < g.bands-1 {
					g.set.Add(row, g.plane(band+1, c)[(y+2-rows)*g.pitch+2:])
				}
			}
		}
	}}
}
