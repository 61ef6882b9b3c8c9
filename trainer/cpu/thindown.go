package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// The first block of a U-Net holds most of its arithmetic: W channels at full resolution, which a max-pool
// then throws nearly all away. They never exist whole. Each 32×32 block of pixels goes through both
// convolutions and the pool while it is in the cache, and the backward pass computes the first one again.
const (
	block = 32
	// A block's input is a patch with two pixels of margin, and the first convolution's output has one.
	// Both are flat arrays of the same pitch, so that a tap is a constant offset.
	patchPitch  = block + 4
	patchSize   = patchPitch*patchPitch + panel // of one input channel, with room for the last taps
	firstPixels = (block + 2) * patchPitch
	// The first convolution's output is [panel of channels, pixel, 16], so that the sparse pass finds a panel together.
	firstRoom  = (firstPixels + panel - 1) / panel * panel
	firstPanel = firstRoom * panel
)

var firstGrid = kernels.Grid{Row: patchPitch * panel, Column: panel}

// thinDown is ops.Down on a few planes.
type thinDown struct {
	*pooled
	x            ops.Tensor
	down, across int // blocks
	first        firstConv
}

func (d *Device) thinDown(c ops.Call) ops.Kernel {
	x := c.In[0]
	t := &thinDown{pooled: d.newPooled(c), x: x, down: x.H / block, across: x.W / block}
	t.first = t.newFirstConv()
	return ops.Kernel{Forward: t.forward(), Backward: t.backward()}
}

// tapOffset is where in a patch row k of the first filter, [tap, in], reads.
func (t *thinDown) tapOffset(k int) int {
	tap, in := k/t.x.C, k%t.x.C
	return in*patchSize + tap/3*patchPitch + tap%3
}

// blockCell is the place of a block's first cell.
func (t *thinDown) blockCell(by, bx int) int { return t.cell(by*block/ops.Pool, bx*block/ops.Pool) }

func (t *thinDown) onEdge(by, bx int) bool {
	return by == 0 || bx == 0 || by == t.down-1 || bx == t.across-1
}

// convolveFirst fills patch from the input, and a1 from the patch.
func (t *thinDown) convolveFirst(a1, patch []float32, by, bx int) {
	if t.onEdge(by, bx) {
		clear(patch)
	}
	top, left := by*block-2, bx*block-2
	from, to := max(left, 0), min(left+patchPitch, t.x.W)
	for c := range t.x.C {
		for y := max(top, 0); y < min(top+patchPitch, t.x.H); y++ {
			copy(patch[c*patchSize+(y-top)*patchPitch+from-left:], t.x.Data[(c*t.x.H+y)*t.x.W:][from:to])
		}
	}
	t.first.forward(a1, patch)
	for c := range t.channels / panel {
		t.clearOutside(a1[c*firstPanel:], by, bx)
	}
}

// clearOutside zeroes the margin of one panel where it lies outside the image, as the second convolution's padding.
func (t *thinDown) clearOutside(pixels []float32, by, bx int) {
	if !t.onEdge(by, bx) {
		return
	}
	const last = block + 1
	for i := range last + 1 {
		for _, side := range [...]struct {
			outside bool
			y, x    int
		}{{by == 0, 0, i}, {by == t.down-1, last, i}, {bx == 0, i, 0}, {bx == t.across-1, i, last}} {
			if side.outside {
				clear(pixels[(side.y*patchPitch+side.x)*panel:][:panel])
			}
		}
	}
}

func (t *thinDown) forward() func() {
	const down, across = block / tallTile, block / tile
	w := t.channels
	atPoints, filterPoints := points{tallTile, down * across, w}, points{tallTile, w, w}
	enter := tiles(kernels.TallInput, atPoints, pixels{firstGrid, firstPanel}, down, across, w)
	leave := tiles(kernels.TallOutput, atPoints, interleaved(ops.Pool, w), 1, ops.Pool/tile, w)
	product := t.pointProduct(atPoints, filterPoints, kernels.FromZero)
	toPoints := filterTiles(kernels.TallFilter, filterPoints, w, tapGrid(t.call.In[3].Shape), w, 0)
	pool := t.pooling(ops.Pool, ops.Pool, w, firstGrid)

	return func() {
		// Each thread transforms the filter for itself, which is quicker than fetching it from another core.
		filters, ready := t.shared.take(len(t.team.members)*filterPoints.size()), make([]bool, len(t.team.members))
		t.run(work{t.down * t.across, func(task int, scratch *arena) {
			filter := filters[scratch.thread*filterPoints.size():]
			if !ready[scratch.thread] {
				t.set.Tiles(toPoints, filter, t.call.In[3].Data)
				ready[scratch.thread] = true
			}
			patch, pixels := scratch.take(t.x.C*patchSize), scratch.take(w/panel*firstPanel)
			// Each product overwrites the input of the one before it, which is still in L1.
			out := scratch.take(atPoints.step() + atPoints.size())
			in, by, bx := out[atPoints.step():], task/t.across, task%t.across
			t.convolveFirst(pixels, patch, by, bx)
			t.set.Tiles(enter, in, pixels)
			for point := range atPoints.count() {
				product(atPoints.at(out, point), atPoints.at(in, point), filterPoints.at(filter, point), nil)
			}
			// A cell at a time, so that its pixels go from the points to the pool within L1.
			const cells = block / ops.Pool
			for i := range cells * cells {
				t.set.Tiles(leave, pixels, out[i*ops.Pool/tile*w:])
				cell := t.blockCell(by, bx) + t.cell(i/cells, i%cells)
				t.set.Pool(pool, t.call.Out.Data[cell:], t.winners[cell:], pixels)
			}
		}})
		t.activate()
	}
}
