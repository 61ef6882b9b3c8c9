package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The values of kernels.Start.
const fromC, fromColumnBias, fromRowBias = 1, 2, 3

// products writes every block of rows × panels whose sums fit the registers.
func products() {
	for rows := 1; rows <= 6; rows++ {
		for panels := 1; panels <= 4; panels++ {
			if wide() || rows*panels <= 6 && panels != 3 {
				product(rows, panels)
			}
		}
	}
}

// block is a piece of C held in registers: [row][vector].
type block [][]VecVirtual

// product covers rowBlocks × panelBlocks blocks of C, going down before across, so that B's panels stay in L1.
func product(rows, panels int) {
	function(fmt.Sprintf("product[%d][%d]", rows-1, panels-1),
		"(c, a, b, bias *float32, terms *int32, count, aRow, cRow, bPanel, cPanel, rowBlocks, panelBlocks, start int, slope float32)")
	sums := make(block, rows)
	for r := range sums {
		for range panels * panelBytes / vectorBytes {
			sums[r] = append(sums[r], vector())
		}
	}
	c, rowBias, rowsLeft := AllocLocal(8), AllocLocal(8), AllocLocal(8)
	repeat(slot("panelBlocks"), func() {
		a := argument("a")
		MOVQ(argument("c"), c)
		MOVQ(argument("bias"), rowBias)
		MOVQ(argument("rowBlocks"), rowsLeft)
		repeat(rowsLeft, func() {
			sums.start(c, rowBias)
			sums.accumulate(a)
			leaked := newLabel()
			CMPL(slot("slope"), U32(0)) // 0 stands for no LeakyReLU
			JE(LabelRef(leaked))
			slope := broadcast(slot("slope"))
			sums.each(func(r, v int) { leak(sums[r][v], slope) })
			Label(leaked)
			MOVQ(sums.eachInC(c, func(sum VecVirtual, m Mem) { VMOVUPS(sum, m) }), c)

			advance(a, rows, "aRow")
			ADDQ(U8(4*rows), rowBias)
		})
		advance(slot("b"), panels, "bPanel")
		advance(slot("c"), panels, "cPanel")
		when("start", fromColumnBias, func() { ADDQ(U32(panels*panelBytes), slot("bias")) })
	})
	finish()
}

func (sums block) each(visit func(row, vector int)) {
	for r := range sums {
		for v := range sums[r] {
			visit(r, v)
		}
	}
}

func inPanels(base Register, panel stride, vector int) Mem {
	return panel.from(base, vector*vectorBytes/panelBytes).Offset(vector * vectorBytes % panelBytes)
}

// eachInC pairs the sums with their places in memory, and returns the address of the row after them.
func (sums block) eachInC(c Mem, visit func(sum VecVirtual, m Mem)) Register {
	row, panel := copyOf(c), newStride("cPanel", 4)
	for r := range sums {
		for v, sum := range sums[r] {
			visit(sum, inPanels(row, panel, v))
		}
		ADDQ(slot("cRow"), row)
	}
	return row
}

func (sums block) start(c, rowBias Mem) {
	// The register allocator must see that every path sets the sums, so zero is the start that remains.
	done := newLabel()
	when := func(name string, start int, set func()) {
		when(name, start, func() {
			set()
			JMP(LabelRef(done))
		})
	}
	when("start", fromC, func() {
		sums.eachInC(c, func(sum VecVirtual, m Mem) { VMOVUPS(m, sum) })
	})
	when("start", fromColumnBias, func() {
		bias := argument("bias")
		sums.each(func(r, v int) {
			if r == 0 {
				VMOVUPS(at(bias).Offset(v*vectorBytes), sums[0][v])
			} else {
				VMOVAPS(sums[0][v], sums[r][v])
			}
		})
	})
	when("start", fromRowBias, func() {
		bias := copyOf(rowBias)
		sums.each(func(r, v int) {
			if v == 0 {
				VBROADCASTSS(at(bias).Offset(4*r), sums[r][0])
			} else {
				VMOVAPS(sums[r][0], sums[r][v])
			}
		})
	})
	sums.each(func(r, v int) { VXORPS(sums[r][v], sums[r][v], sums[r][v]) })
	Label(done)
}

// accumulate is the hot loop. Of A's column and B's row, the shorter is held in registers while the other streams by.
func (sums block) accumulate(aBase Register) {
	rows, vectors := len(sums), len(sums[0])
	term, count, bBase := argument("terms"), argument("count"), argument("b")
	row, panel := newStride("aRow", rows), newStride("bPanel", vectors*vectorBytes/panelBytes)
	none := newLabel()
	TESTQ(count, count)
	JZ(LabelRef(none))
	repeat(count, func() {
		a, b := offsetBy(aBase, at(term)), offsetBy(bBase, at(term).Offset(4))
		fromA := func(r int) VecVirtual { return factor(row.from(a, r)) }
		fromB := func(v int) VecVirtual { return load(inPanels(b, panel, v)) }
		if rows < vectors {
			outer(rows, vectors, fromA, fromB, func(r, v int) VecVirtual { return sums[r][v] })
		} else {
			outer(vectors, rows, fromB, fromA, func(v, r int) VecVirtual { return sums[r][v] })
		}
		ADDQ(U8(8), term)
	})
	Label(none)
}

// outer adds held(i)·streamed(j) to sum(i, j).
func outer(m, n int, held, streamed func(int) VecVirtual, sum func(i, j int) VecVirtual) {
	kept := make([]VecVirtual, m)
	for i := range kept {
		kept[i] = held(i)
	}
	for j := range n {
		passing := streamed(j)
		for i := range kept {
			VFMADD231PS(kept[i], passing, sum(i, j))
		}
	}
}

// dots writes the dot products of up to four rows of A with three of B, and that of one row with another.
func dots() {
	for rows := 1; rows <= 4; rows++ {
		function(fmt.Sprintf("dots[%d]", rows-1), "(c, a, b *float32, columns *int32, triples, n, aRow, cRow int)")
		column, row := argument("columns"), newStride("aRow", rows)
		repeat(slot("triples"), func() {
			var b [3]Register
			var sums [3][]VecVirtual
			for j := range b {
				b[j] = offsetBy(slot("b"), at(column).Offset(8*j+4))
				for range rows {
					sums[j] = append(sums[j], zeros())
				}
			}
			a := argument("a")
			repeat(vectorsIn("n"), func() {
				outer(3, rows,
					func(j int) VecVirtual { return load(at(b[j])) },
					func(r int) VecVirtual { return load(row.from(a, r)) },
					func(j, r int) VecVirtual { return sums[j][r] })
				for _, pointer := range append(b[:], a) {
					ADDQ(U8(vectorBytes), pointer)
				}
			})
			for j := range sums {
				c := offsetBy(slot("c"), at(column).Offset(8*j))
				for _, sum := range sums[j] {
					total(at(c), sum)
					ADDQ(slot("cRow"), c)
				}
			}
			ADDQ(U8(3*8), column)
		})
		finish()
	}

	function("dot", "(x, y *float32, n int) float32")
	x, y, count := argument("x"), argument("y"), argument("n")
	SHRQ(U8(6), count) // 64 values at a time, for independent sums
	var sums []VecVirtual
	for range 4 * panelBytes / vectorBytes {
		sums = append(sums, zeros())
	}
	repeat(count, func() {
		for i, sum := range sums {
			VFMADD231PS(at(y).Offset(i*vectorBytes), load(at(x).Offset(i*vectorBytes)), sum)
		}
		ADDQ(U32(4*panelBytes), x)
		ADDQ(U32(4*panelBytes), y)
	})
	for _, sum := range sums[1:] {
		VADDPS(sum, sums[0], sums[0])
	}
	result := AllocLocal(8)
	MOVQ(U32(0), result)
	total(result, sums[0])
	VZEROUPPER()
	Store(X0, ReturnIndex(0))
	RET()
}

// vectorsIn is how many vectors an argument's count of float32s fills.
func vectorsIn(name string) GPVirtual {
	count := argument(name)
	SHRQ(U8(map[int]int{16: 2, 32: 3, 64: 4}[vectorBytes]), count)
	return count
}
