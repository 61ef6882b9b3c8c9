package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// affinities writes dst[i, d] = exp(-(x[i] - y[i+d])²) in float64, for rows of `width` bytes. An exponential is one long
// chain, so four rows go side by side.
func affinities() {
	function("affinities", "(dst, x, y *float64, fours, width int)")
	dst, x, y, width := argument("dst"), argument("x"), argument("y"), newStride("width", 4)
	repeat(slot("fours"), func() {
		to, from, end, next := copyOf(dst), copyOf(y), address(width.from(dst, 1)), newLabel()
		Label(next)
		t := make([]VecVirtual, 4)
		for row := range t {
			t[row] = broadcastDouble(at(x).Offset(8 * row))
			VSUBPD(at(from).Offset(8*row), t[row], t[row])
			VMULPD(t[row], t[row], t[row])
		}
		for row, v := range expOfMinus(t) {
			VMOVUPD(v, width.from(to, row))
		}
		ADDQ(U8(vectorBytes), to)
		ADDQ(U8(vectorBytes), from)
		CMPQ(to, end)
		JL(LabelRef(next))
		LEAQ(width.from(dst, 4), dst)
		ADDQ(U8(32), x)
		ADDQ(U8(32), y)
	})
	finish()
}

// expOfMinus is exp(-t) = 2^n · exp(r) with |r| ≤ ln(2)/2, where 12 terms of the series leave an error of 1e-14.
func expOfMinus(t []VecVirtual) (sums []VecVirtual) {
	var n, r []VecVirtual
	for i := range t {
		VMINPD(t[i], double(700), t[i]) // keeps 2^n a normal number, and NaN a NaN
		rounder := double(0x1.8p52)
		n, r = append(n, double(-math.Log2E)), append(r, vector())
		VFMADD213PD(rounder, t[i], n[i]) // leaves n in the low bits
		VSUBPD(rounder, n[i], r[i])
		VFNMSUB213PD(t[i], double(math.Ln2), r[i])
		sums = append(sums, double(1/math.Gamma(12)))
	}
	for k := 10; k >= 0; k-- {
		term := double(1 / math.Gamma(float64(k+1)))
		for i, sum := range sums {
			VFMADD213PD(term, r[i], sum)
		}
	}
	one := double(1)
	for i, sum := range sums {
		VPSLLQ(U8(52), n[i], n[i])
		VPADDQ(one, n[i], n[i])
		VMULPD(n[i], sum, sum)
	}
	return sums
}
