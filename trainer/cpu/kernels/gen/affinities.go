package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// affinities writes dst[i, d] = exp(-(x[i] - y[i+d])²) in float64, for rows of `width` bytes.
func affinities() {
	function("affinities", "(dst, x, y *float64, rows, width int)")
	dst, x, y, width := argument("dst"), argument("x"), argument("y"), argument("width")
	repeat(slot("rows"), func() {
		offset, centre, next := copyOf(U32(0)), broadcastDouble(at(x)), newLabel()
		Label(next)
		t := vector()
		VSUBPD(Mem{Base: y, Index: offset, Scale: 1}, centre, t)
		VMULPD(t, t, t)
		VMOVUPD(expOfMinus(t), Mem{Base: dst, Index: offset, Scale: 1})
		ADDQ(U8(vectorBytes), offset)
		CMPQ(offset, width)
		JL(LabelRef(next))
		ADDQ(width, dst)
		ADDQ(U8(8), x)
		ADDQ(U8(8), y)
	})
	finish()
}

// expOfMinus is exp(-t) = 2^n · exp(r) with |r| ≤ ln(2)/2, where 12 terms of the series leave an error of 1e-14.
func expOfMinus(t VecVirtual) VecVirtual {
	VMINPD(t, double(700), t) // keeps 2^n a normal number, and NaN a NaN
	rounder := double(0x1.8p52)
	n, r := double(-math.Log2E), vector()
	VFMADD213PD(rounder, t, n) // leaves n in the low bits
	VSUBPD(rounder, n, r)
	VFNMSUB213PD(t, double(math.Ln2), r)
	sum := double(1 / math.Gamma(12))
	for k := 10; k >= 0; k-- {
		VFMADD213PD(double(1/math.Gamma(float64(k+1))), r, sum)
	}
	VPSLLQ(U8(52), n, n)
	VPADDQ(double(1), n, n)
	VMULPD(n, sum, sum)
	return sum
}
