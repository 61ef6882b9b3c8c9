package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// All that differs between the instruction sets is in this file, but for the shuffles and the translation in neon.go.

func wide() bool { return vectorBytes == 64 }

func neon() bool { return vectorBytes == 16 }

func registers() int { return map[int]int{16: spareVector, 32: 16, 64: 32}[vectorBytes] }

func vector() VecVirtual {
	if wide() {
		return ZMM()
	}
	if neon() {
		return XMM()
	}
	return YMM()
}

// Predicates of VCMPPS. All are false for NaN.
const equal, less, greater = 0x00, 0x11, 0x1e

// compare is a mask of the lanes where `a predicate b` holds.
func compare(a Register, predicate uint8, b Op) Register {
	var mask Register = vector()
	if wide() {
		mask = K()
	}
	VCMPPS(U8(predicate), b, a, mask)
	return mask
}

// replace sets the masked lanes of dst to those of src.
func replace(dst, mask, src Register) {
	if wide() {
		VBLENDMPS(src, dst, mask, dst)
	} else {
		VBLENDVPS(mask, src, dst, dst)
	}
}

// total stores the sum of v's lanes, added to what is at dst.
func total(dst Mem, v VecVirtual) {
	// Through memory, since halves of the upper 16 registers would need AVX-512VL.
	spill := at(alignedLocal(vectorBytes))
	VMOVUPS(v, spill)
	VMOVUPS(spill, X0)
	for offset := 16; offset < vectorBytes; offset += 16 {
		VADDPS(spill.Offset(offset), X0, X0)
	}
	VHADDPS(X0, X0, X0)
	VHADDPS(X0, X0, X0)
	VADDSS(dst, X0, X0)
	VMOVSS(X0, dst)
}

func zeros() VecVirtual {
	v := vector()
	VXORPS(v, v, v)
	return v
}

func load(from Op) VecVirtual {
	v := vector()
	VMOVUPS(from, v)
	return v
}

func broadcast(from Mem) VecVirtual {
	v := vector()
	VBROADCASTSS(from, v)
	return v
}

// factor is broadcast for a number that only VFMADD231PS multiplies by. NEON does that straight from one lane.
func factor(from Mem) VecVirtual {
	if !neon() {
		return broadcast(from)
	}
	v := vector()
	VMOVSS(from, v)
	return v
}

func broadcastDouble(from Mem) VecVirtual {
	v := vector()
	if neon() {
		VMOVDDUP(from, v)
	} else {
		VBROADCASTSD(from, v)
	}
	return v
}

var constants = map[string]Mem{}

func constantAt(name string, value Constant) Mem {
	if _, ok := constants[name]; !ok {
		constants[name] = ConstData(name, value)
	}
	return constants[name]
}

func constant(x float32) VecVirtual {
	bits := math.Float32bits(x)
	return broadcast(constantAt(fmt.Sprintf("single%08x", bits), U32(bits)))
}

func double(x float64) VecVirtual {
	bits := math.Float64bits(x)
	return broadcastDouble(constantAt(fmt.Sprintf("double%016x", bits), U64(bits)))
}

// leak applies a LeakyReLU whose slope is at most 1.
func leak(v, slope Register) {
	scaled := vector()
	VMULPS(slope, v, scaled)
	VMAXPS(scaled, v, v)
}

// leakBack takes the gradient by a LeakyReLU's output y to its input.
func leakBack(gradient Register, y Mem, slope, zero Register) VecVirtual {
	v := times(gradient, slope)
	replace(v, compare(zero, less, y), gradient)
	return v
}
