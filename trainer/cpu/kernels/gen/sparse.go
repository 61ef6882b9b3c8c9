package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// pool keeps the largest of 8×8 panels, and its place y·pitch + x. Each row has its own running
// maximum, so that the comparisons do not all wait for one another.
func pool() {
	function("pool", "(values *float32, winners *int32, src *float32, units *int32, count, row, pixel int, pitch int32)")
	unit, across, pitch := argument("units"), newStride("pixel", 4), broadcast(slot("pitch"))
	var columns [8]VecVirtual
	for x := 1; x < len(columns); x++ {
		columns[x] = broadcast(constantAt("column"+string(rune('0'+x)), U32(x)))
	}
	keepLarger := func(best, where, v, place VecVirtual) {
		replace(where, compare(v, greater, best), place)
		VMAXPS(best, v, best)
	}
	repeat(slot("count"), func() {
		eachVector(func(offset int) {
			src := offsetBy(slot("src"), at(unit).Offset(4))
			best, where, rowStart := load(at(src).Offset(offset)), zeros(), zeros()
			repeat(copyOf(U32(8)), func() {
				halves := [2]Register{src, address(Mem{Base: src, Index: across.one, Scale: 4})}
				rowBest, rowWhere := load(at(src).Offset(offset)), zeros()
				for x := 1; x < len(columns); x++ {
					keepLarger(rowBest, rowWhere, load(across.from(halves[x/4], x%4).Offset(offset)), columns[x])
				}
				VPADDD(rowStart, rowWhere, rowWhere)
				keepLarger(best, where, rowBest, rowWhere)
				VPADDD(pitch, rowStart, rowStart)
				ADDQ(slot("row"), src)
			})
			VMOVUPS(best, at(offsetBy(slot("values"), at(unit))).Offset(offset))
			VMOVUPS(where, at(offsetBy(slot("winners"), at(unit))).Offset(offset))
		})
		ADDQ(U8(8), unit)
	})
	finish()
}

// sparse writes the two halves of a convolution's backward pass that visit only a max-pool's winners.
// For each output channel, the nine panels of its filter stay in registers over all cells.
func sparse() {
	for _, name := range []string{"gather", "scatter"} {
		function(name, "(filter, image, gradients *float32, winners *int32, cells *int32, count, outputs, row, pixel int)")
		filter, gradients, winners := argument("filter"), argument("gradients"), argument("winners")
		image, down, across := argument("image"), argument("row"), newStride("pixel", 3)
		repeat(slot("outputs"), func() {
			eachVector(func(offset int) {
				var taps [9]VecVirtual
				for t := range taps {
					taps[t] = load(at(filter).Offset(t*panelBytes + offset))
				}
				cell := argument("cells")
				repeat(argument("count"), func() {
					index := GP64()
					MOVLQSX(at(cell), index)
					gradient := broadcast(Mem{Base: gradients, Index: index, Scale: 1})
					MOVLQSX(Mem{Base: winners, Index: index, Scale: 1}, index)
					IMULQ(across.one, index)
					corner := offsetBy(image, at(cell).Offset(4))
					ADDQ(index, corner)
					for t, tap := range taps {
						place := across.from(corner, t%3).Offset(offset)
						if name == "gather" {
							VFMADD231PS(place, gradient, tap)
						} else {
							sum := load(place)
							VFMADD231PS(tap, gradient, sum)
							VMOVUPS(sum, place)
						}
						if t == 2 || t == 5 {
							ADDQ(down, corner)
						}
					}
					ADDQ(U8(8), cell)
				})
				for t, tap := range taps {
					if name == "gather" {
						VMOVUPS(tap, at(filter).Offset(t*panelBytes+offset))
					}
				}
			})
			ADDQ(U32(9*panelBytes), filter)
			ADDQ(U8(4), gradients)
			ADDQ(U8(4), winners)
		})
		finish()
	}
}
