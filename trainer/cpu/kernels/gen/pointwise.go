package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// lanes names the vector of each array that is being worked on.
type lanes map[string]Mem

// elementwise writes a loop over arrays of n values, n a multiple of 16. prepare gets the numbers, each in all
// lanes, and returns the loop's body.
func elementwise(name, arrays, numbers string, prepare func(numbers map[string]VecVirtual) func(lanes)) {
	signature := fmt.Sprintf("(%s *float32, n int", strings.Join(strings.Fields(arrays), ", "))
	for _, number := range strings.Fields(numbers) {
		signature += fmt.Sprintf(", %s float32", number)
	}
	function(name, signature+")")
	offset, current, values := copyOf(U32(0)), lanes{}, map[string]VecVirtual{}
	for _, array := range strings.Fields(arrays) {
		current[array] = Mem{Base: argument(array), Index: offset, Scale: 1}
	}
	for _, number := range strings.Fields(numbers) {
		values[number] = broadcast(slot(number))
	}
	body := prepare(values)
	repeat(vectorsIn("n"), func() {
		body(current)
		ADDQ(U8(vectorBytes), offset)
	})
	finish()
}

func times(a Op, b Register) VecVirtual {
	v := vector()
	VMULPS(a, b, v)
	return v
}

func modulus(re, im Register) VecVirtual {
	v := times(re, re)
	VFMADD231PS(im, im, v)
	VSQRTPS(v, v)
	return v
}

// direction is z/|z|, and atZero + 0i where z is 0.
func direction(l lanes, zero, one, atZero Register) (re, im VecVirtual) {
	re, im = load(l["re"]), load(l["im"])
	scale := modulus(re, im)
	empty := compare(scale, equal, zero)
	replace(scale, empty, one)
	replace(re, empty, atZero)
	VDIVPS(scale, one, scale)
	return times(scale, re), times(scale, im)
}

func pointwise() {
	elementwise("combine", "dst x y", "a b", func(k map[string]VecVirtual) func(lanes) {
		return func(l lanes) {
			sum := times(l["x"], k["a"])
			VFMADD231PS(l["y"], k["b"], sum)
			VMOVUPS(sum, l["dst"])
		}
	})
	elementwise("leaky", "dst x", "slope", func(k map[string]VecVirtual) func(lanes) {
		return func(l lanes) {
			v := load(l["x"])
			leak(v, k["slope"])
			VMOVUPS(v, l["dst"])
		}
	})
	elementwise("leakyGradient", "dst gradient y", "slope", func(k map[string]VecVirtual) func(lanes) {
		zero := zeros()
		return func(l lanes) { VMOVUPS(leakBack(load(l["gradient"]), l["y"], k["slope"], zero), l["dst"]) }
	})
	elementwise("sign", "dst x y", "up down", func(k map[string]VecVirtual) func(lanes) {
		return func(l lanes) {
			v, x := zeros(), load(l["x"])
			replace(v, compare(x, greater, l["y"]), k["up"])
			replace(v, compare(x, less, l["y"]), k["down"])
			VMOVUPS(v, l["dst"])
		}
	})
	elementwise("modulus", "dst re im", "", func(map[string]VecVirtual) func(lanes) {
		return func(l lanes) { VMOVUPS(modulus(load(l["re"]), load(l["im"])), l["dst"]) }
	})
	elementwise("along", "dstRe dstIm length re im", "atZero", func(k map[string]VecVirtual) func(lanes) {
		zero, one := zeros(), constant(1)
		return func(l lanes) {
			re, im := direction(l, zero, one, k["atZero"])
			VMOVUPS(times(l["length"], re), l["dstRe"])
			VMOVUPS(times(l["length"], im), l["dstIm"])
		}
	})
	elementwise("project", "dst xRe xIm re im", "", func(map[string]VecVirtual) func(lanes) {
		zero, one := zeros(), constant(1)
		return func(l lanes) {
			re, im := direction(l, zero, one, one)
			sum := times(l["xRe"], re)
			VFMADD231PS(l["xIm"], im, sum)
			VMOVUPS(sum, l["dst"])
		}
	})
	elementwise("adam", "weights gradient mean square", "gain1 gain2 epsilon rate unbias", func(k map[string]VecVirtual) func(lanes) {
		follow := func(average Mem, x VecVirtual, gain Register) VecVirtual {
			v := load(average)
			VSUBPS(v, x, x)
			VFMADD231PS(x, gain, v)
			VMOVUPS(v, average)
			return v
		}
		return func(l lanes) {
			gradient := load(l["gradient"])
			spread := follow(l["square"], times(gradient, gradient), k["gain2"])
			step := follow(l["mean"], gradient, k["gain1"])
			VSQRTPS(spread, spread)
			VFMADD213PS(k["epsilon"], k["unbias"], spread)
			VDIVPS(spread, step, step)
			VFNMADD213PS(l["weights"], k["rate"], step)
			VMOVUPS(step, l["weights"])
		}
	})
}

// sumRows is combine over a list of rows of four panels.
func sumRows() {
	function("sumRows", "(dst, x, y *float32, list *int32, count int)")
	entry, bases := argument("list"), [3]Register{argument("dst"), argument("x"), argument("y")}
	repeat(argument("count"), func() {
		dst, x, y := offsetBy(bases[0], at(entry)), offsetBy(bases[1], at(entry).Offset(4)), offsetBy(bases[2], at(entry).Offset(8))
		a, b := broadcast(at(entry).Offset(12)), broadcast(at(entry).Offset(16))
		var sums []VecVirtual
		for offset := 0; offset < 4*panelBytes; offset += vectorBytes {
			sum := times(at(x).Offset(offset), a)
			VFMADD231PS(at(y).Offset(offset), b, sum)
			sums = append(sums, sum)
		}
		for i, sum := range sums {
			VMOVUPS(sum, at(dst).Offset(i*vectorBytes))
		}
		ADDQ(U8(20), entry)
	})
	finish()
}
