package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// shuffles writes the kernels that only move values. Memory bounds them, so AVX-512 machines use these too.
func shuffles() {
	transpose()

	function("zip", "(both, even, odd *float32, n int)")
	eachPair(func(both, even, odd Mem) {
		a, b, low, high := load(even), load(odd), vector(), vector()
		VUNPCKLPS(b, a, low)
		VUNPCKHPS(b, a, high)
		for i, halves := range []U8{0x20, 0x31} {
			if neon() {
				a = []VecVirtual{low, high}[i]
			} else {
				VPERM2F128(halves, high, low, a)
			}
			VMOVUPS(a, both.Offset(vectorBytes*i))
		}
	})

	function("unzip", "(both, even, odd *float32, n int)")
	eachPair(func(both, even, odd Mem) {
		a, b := load(both), load(both.Offset(vectorBytes))
		for i, dst := range []Mem{even, odd} {
			v := vector()
			VSHUFPS([]U8{0x88, 0xdd}[i], b, a, v)
			if !neon() {
				VPERMPD(U8(0xd8), v, v)
			}
			VMOVUPS(v, dst)
		}
	})
}

func eachPair(body func(both, even, odd Mem)) {
	both, even, odd := argument("both"), argument("even"), argument("odd")
	repeat(vectorsIn("n"), func() {
		body(at(both), at(even), at(odd))
		ADDQ(U8(2*vectorBytes), both)
		ADDQ(U8(vectorBytes), even)
		ADDQ(U8(vectorBytes), odd)
	})
	finish()
}

// transpose works on 8×8 squares. Loading rows i and i+4 into the halves of one register leaves only 4×4 shuffles.
// NEON takes the halves in turn.
func transpose() {
	function("transpose", "(dst, src *float32, rowSquares, columnSquares, dstRow, srcRow int)")
	from, to := newStride("srcRow", 4), newStride("dstRow", 4)
	repeat(slot("rowSquares"), func() {
		top, dst := argument("src"), argument("dst")
		repeat(argument("columnSquares"), func() {
			bottom := address(from.from(top, 4))
			for _, offset := range []int{0, 16} {
				for half, first := range []Register{top, bottom}[:32/vectorBytes] {
					var rows [4]VecVirtual
					for i := range rows {
						rows[i] = vector()
						VMOVUPS(from.from(first, i).Offset(offset), rows[i].AsX())
						if !neon() {
							VINSERTF128(U8(1), from.from(bottom, i).Offset(offset), rows[i], rows[i])
						}
					}
					eachColumn(rows, func(i int, column VecVirtual) { VMOVUPS(column, to.from(dst, i).Offset(16*half)) })
				}
				LEAQ(to.from(dst, 4), dst)
			}
			ADDQ(U8(32), top)
		})
		advance(slot("src"), 8, "srcRow")
		ADDQ(U8(32), slot("dst"))
	})
	finish()
}

// eachColumn transposes 4×4 values in each 16 bytes of the rows.
func eachColumn(rows [4]VecVirtual, visit func(i int, column VecVirtual)) {
	var pairs [4]VecVirtual
	for i := range 2 {
		pairs[i], pairs[2+i] = vector(), vector()
		VUNPCKLPS(rows[2*i+1], rows[2*i], pairs[i])
		VUNPCKHPS(rows[2*i+1], rows[2*i], pairs[2+i])
	}
	for i := range 4 {
		column := vector()
		VSHUFPS([]U8{0x44, 0xee}[i%2], pairs[i/2*2+1], pairs[i/2*2], column)
		visit(i, column)
	}
}

// threadState writes what a worker thread needs of the processor.
func threadState() {
	function("swapMode", "(mode *uint32)")
	mode, old, word := argument("mode"), AllocLocal(8), GP32()
	STMXCSR(old)
	LDMXCSR(at(mode))
	MOVL(old, word)
	MOVL(word, at(mode))
	RET()

	function("pause", "(spins *int)")
	PAUSE()
	INCQ(at(argument("spins")))
	RET()
}
