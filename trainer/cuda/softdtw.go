package cuda

import "ablate/trainer/ops"

const (
	// chunkRows balances the work within a chunk, which is serial, against the scan across chunks, which is too.
	chunkRows = 192
	// A chunk's matrix costs the square of the cells in a row, so a wider table stays whole.
	mostCellsInChunks = 128
)

// band and sounds are Band and Sounds in softdtw.cuh.
type band struct{ frames, band, cells, rows, chunks int }

type sounds struct {
	sent, cover    pointer
	samples, frame int
}

func (d *Device) softDTW(op ops.SoftDTW, c ops.Call) passes {
	const tables, withGradient = 3, 2
	doubles := func(n int) ops.Tensor { return d.words(2 * n) }
	s := sounds{in(c.In[0]), in(c.In[1]), c.In[0].Size(), op.Frame}
	b := band{frames: ceilDiv(s.samples, op.Frame)}
	b.band, b.rows = min(op.Band, b.frames-1), b.frames
	if b.cells = 2*b.band + 1; b.cells <= mostCellsInChunks {
		b.rows = chunkRows
	}
	b.chunks = ceilDiv(b.frames, b.rows)
	wholeWarps := func(threads int) int { return ceilDiv(threads, 32) * 32 }
	size, edge, sweepers := b.frames*b.cells, b.chunks*b.cells, min(wholeWarps(b.band+1), block)

	lanes := 1
	if op.Frame >= 64 {
		lanes = 32
	}
	distances, weights := doubles(tables*size), doubles(tables*size)
	forward := only(d.launch("dtw_distances", grid{ceilDiv(size*lanes, block), tables}, out(distances), s, b, lanes))

	var entries, exits ops.Tensor
	var scanBack []*launch
	if b.chunks > 1 {
		const threads = 64
		matrices := doubles(tables * edge * b.cells)
		scan := func(edges ops.Tensor, tables int, backward bool) *launch {
			return d.launch("dtw_scan", grid{tables}, out(edges), in(matrices), b, backward).inBlocksOf(wholeWarps(4 * b.cells))
		}
		entries, exits = doubles(tables*edge), doubles(withGradient*edge)
		forward = append(forward, d.launch("dtw_chunk_matrices", grid{ceilDiv(tables*edge, threads)},
			tables*edge, out(matrices), out(doubles(2*tables*edge*b.cells)), in(distances), b).inBlocksOf(threads), scan(entries, tables, false))
		scanBack = only(scan(exits, withGradient, true))
	}
	forward = append(forward,
		d.launch("dtw_weights", grid{b.chunks, tables}, out(weights), in(distances), in(entries), b).inBlocksOf(sweepers),
		d.launch("dtw_divergence", grid{1}, out(c.Out), in(weights), b))

	return passes{forward, func() []*launch {
		shares := doubles(withGradient * size)
		return append(scanBack,
			d.launch("dtw_shares", grid{b.chunks, withGradient}, out(shares), in(weights), in(distances), in(exits), b).inBlocksOf(sweepers),
			d.each("dtw_gradient", s.samples, out(c.InGrad[0]), in(shares), s, b, in(c.OutGrad)))
	}}
}
