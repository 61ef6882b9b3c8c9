package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// pool keeps the largest of 8×8 panels, and its place, y·rowStep + x·pixelStep. Each row has its own running
// maximum, so that the comparisons do not all wait for one another.
func pool() {
	function("pool", "(values *float32, winners *int32, src *float32, units *int32, count, row, pixel int, rowStep, pixelStep int32)")
	unit, across, pitch := argument("units"), newStride("pixel", 4), broadcast(slot("rowStep"))
	columns := [8]VecVirtual{1: broadcast(slot("pixelStep"))}
	for x := 2; x < len(columns); x++ {
		columns[x] = vector()
		VPADDD(columns[1], columns[x-1], columns[x])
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

// sparse writes the backward pass of a convolution that visits only a max-pool's winners. For each output
// channel, as many rows of taps as fit stay in registers over all cells, beside their gradients.
func sparse() {
	function("sparse", "(filter, dFilter, image, dImage *float32, list *int32, cells, outputs, row, pixel int)")
	rows := 1
	if wide() {
		rows = 3
	}
	image, dImage, down, across := argument("image"), argument("dImage"), argument("row"), newStride("pixel", 3)
	// Where a load must wait for the addresses of earlier stores, as under the mitigation of speculative
	// store bypass, fetching each winner's place one turn early saves a third of the time.
	winner, next := argument("list"), GP64()
	MOVLQSX(at(winner), next)
	repeat(slot("outputs"), func() {
		for first := 0; first < 3; first += rows {
			// eachTap counts the vectors of these rows, and gives each one's place in a filter and around a pixel.
			eachTap := func(filter, corner Register, visit func(i int, inFilter, inImage Mem)) {
				i := 0
				for y := first; y < first+rows; y++ {
					row := corner
					if y > 0 && corner != nil {
						row = address(Mem{Base: corner, Index: down, Scale: uint8(y)})
					}
					for x := range 3 {
						eachVector(func(offset int) {
							visit(i, at(filter).Offset((3*y+x)*panelBytes+offset), across.from(row, x).Offset(offset))
							i++
						})
					}
				}
			}
			var taps, sums []VecVirtual
			eachTap(argument("filter"), nil, func(_ int, tap, _ Mem) { taps = append(taps, load(tap)) })
			eachTap(argument("dFilter"), nil, func(_ int, tap, _ Mem) { sums = append(sums, load(tap)) })
			if first > 0 {
				advance(winner, -8, "cells")
				MOVLQSX(at(winner), next)
			}
			repeat(argument("cells"), func() {
				corner, gradient := copyOf(next), factor(at(winner).Offset(4))
				ADDQ(U8(8), winner)
				MOVLQSX(at(winner), next)
				eachTap(nil, address(Mem{Base: image, Index: corner, Scale: 1}), func(i int, _, pixel Mem) { VFMADD231PS(pixel, gradient, sums[i]) })
				ADDQ(dImage, corner)
				var updated []VecVirtual
				var places []Mem
				flush := func() {
					for i, v := range updated {
						VMOVUPS(v, places[i])
					}
					updated, places = nil, nil
				}
				eachTap(nil, corner, func(i int, _, pixel Mem) {
					v := load(pixel)
					VFMADD231PS(taps[i], gradient, v)
					if updated, places = append(updated, v), append(places, pixel); len(updated) == min(len(taps), registers()-2*len(taps)-1) {
						flush()
					}
				})
			})
			eachTap(argument("dFilter"), nil, func(i int, tap, _ Mem) { VMOVUPS(sums[i], tap) })
		}
		ADDQ(U32(9*panelBytes), slot("filter"))
		ADDQ(U32(9*panelBytes), slot("dFilter"))
	})
	finish()
}
