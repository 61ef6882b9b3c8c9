package main

import (
	"strings"

	. "github.com/mmcloughlin/avo/operand"
)

const spareVector = 31

// encodings has the instructions as `name.lanes v0, v0, v0`, since Go's assembler lacks most of them.
var encodings = map[string]uint32{
	"fadd.4s": 0x4e20d400, "fsub.4s": 0x4ea0d400, "fmul.4s": 0x6e20dc00, "fdiv.4s": 0x6e20fc00, "fmax.4s": 0x4e20f400,
	"fmla.4s": 0x4e20cc00, "fmls.4s": 0x4ea0cc00, "faddp.4s": 0x6e20d400, "fcmeq.4s": 0x4e20e400, "fcmgt.4s": 0x6ea0e400,
	"fsub.2d": 0x4ee0d400, "fmul.2d": 0x6e60dc00, "fmin.2d": 0x4ee0f400, "fmla.2d": 0x4e60cc00,
	"add.4s": 0x4ea08400, "add.2d": 0x4ee08400, "eor.16b": 0x6e201c00, "bit.16b": 0x6ea01c00,
	"zip1.4s": 0x4e803800, "zip2.4s": 0x4e807800, "zip1.2d": 0x4ec03800, "zip2.2d": 0x4ec07800, "uzp1.4s": 0x4e801800, "uzp2.4s": 0x4e805800,
}

// alike has the instructions that differ in name alone, but that fmax and fmin pass on a NaN from either side.
var alike = map[string]string{
	"VADDPS": "fadd.4s", "VSUBPS": "fsub.4s", "VMULPS": "fmul.4s", "VDIVPS": "fdiv.4s", "VMAXPS": "fmax.4s",
	"VFMADD231PS": "fmla.4s", "VFNMADD231PS": "fmls.4s", "VHADDPS": "faddp.4s",
	"VSUBPD": "fsub.2d", "VMULPD": "fmul.2d", "VMINPD": "fmin.2d",
	"VPADDD": "add.4s", "VPADDQ": "add.2d", "VXORPS": "eor.16b", "VUNPCKLPS": "zip1.4s", "VUNPCKHPS": "zip2.4s",
}

// word writes d = n `name` m.
func (t *translator) word(name string, d, n, m int) {
	if name == "fmla.4s" && t.oneLane[n] {
		n, m = m, n
	}
	code, lane := encodings[name], ""
	if name == "fmla.4s" && t.oneLane[m] {
		code, lane = 0x4f801000, "[0]"
	}
	if code == 0 {
		panic("no encoding for " + name)
	}
	t.emit("WORD $%#08x // %s v%d, v%d, v%d%s", code|uint32(m<<16|n<<5|d), name, d, n, m, lane)
}

// register is the number of an operand's vector register. One in memory is loaded first.
func (t *translator) register(op Op) int {
	if IsMem(op) {
		t.move(op, spareVector)
		return spareVector
	}
	if number(op) == spareVector {
		panic("a kernel is out of vector registers")
	}
	return number(op)
}

func (t *translator) move(from Op, to int) {
	if IsMem(from) {
		t.emit("FMOVQ %s, F%d", t.operand(from), to)
	} else {
		t.emit("VMOV V%d.B16, V%d.B16", t.register(from), to)
	}
}

func (t *translator) loadFirstLane(instruction string, from Op, to int) {
	if m := from.(Mem); m.Index != nil && m.Scale == 1 && m.Disp == 0 {
		t.emit("%s (%s)(%s), F%d", instruction, general(m.Base), general(m.Index), to)
	} else {
		t.emit("%s %s, F%d", instruction, t.place(m), to)
	}
}

// vector translates a vector instruction.
func (t *translator) vector(opcode string, ops []Op) bool {
	r := func(i int) int { return t.register(ops[i]) }
	if name, ok := alike[opcode]; ok {
		t.word(name, r(2), r(1), r(0))
		return true
	}
	switch opcode {
	case "VMOVUPS", "VMOVAPS", "VMOVUPD":
		if IsMem(ops[1]) {
			t.emit("FMOVQ F%d, %s", r(0), t.operand(ops[1]))
		} else {
			t.move(ops[0], r(1))
		}
	case "VMOVSS", "MOVSS":
		if IsMem(ops[1]) {
			t.emit("FMOVS F%d, %s", r(0), t.operand(ops[1]))
		} else {
			t.loadFirstLane("FMOVS", ops[0], r(1))
		}
	case "VBROADCASTSS":
		t.loadFirstLane("FMOVS", ops[0], r(1))
		t.emit("VDUP V%d.S[0], V%[1]d.S4", r(1))
	case "VMOVDDUP":
		t.loadFirstLane("FMOVD", ops[0], r(1))
		t.emit("VDUP V%d.D[0], V%[1]d.D2", r(1))
	case "VADDSS":
		t.loadFirstLane("FMOVS", ops[0], spareVector)
		t.emit("FADDS F%d, F%d, F%d", spareVector, r(1), r(2))
	case "VSQRTPS":
		t.emit("WORD $%#08x // fsqrt.4s v%d, v%d", 0x6ea1f800|r(0)<<5|r(1), r(1), r(0))
	case "VPSLLQ":
		t.emit("VSHL $%d, V%d.D2, V%d.D2", ops[0], r(1), r(2))
	case "VFMADD213PS", "VFNMADD213PS", "VFMADD213PD", "VFNMSUB213PD": // these replace a factor, and NEON's the sum
		t.move(ops[0], spareVector)
		t.word(map[string]string{"VFMADD213PS": "fmla.4s", "VFNMADD213PS": "fmls.4s", "VFMADD213PD": "fmla.2d", "VFNMSUB213PD": "fmla.2d"}[opcode],
			spareVector, r(1), r(2))
		if strings.HasPrefix(opcode, "VFNMSUB") {
			t.emit("WORD $%#08x // fneg.2d v%d, v%d", 0x6ee0f800|spareVector<<5|r(2), r(2), spareVector)
		} else {
			t.emit("VMOV V%d.B16, V%d.B16", spareVector, r(2))
		}
	case "VCMPPS":
		a, b := r(2), r(1)
		if ops[0] == U8(less) {
			a, b = b, a
		}
		t.word(map[Op]string{U8(equal): "fcmeq.4s", U8(less): "fcmgt.4s", U8(greater): "fcmgt.4s"}[ops[0]], r(3), a, b)
	case "VBLENDVPS": // as replace writes it: in place
		t.word("bit.16b", r(3), r(1), r(0))
	case "VSHUFPS":
		t.word(map[Op]string{U8(0x44): "zip1.2d", U8(0xee): "zip2.2d", U8(0x88): "uzp1.4s", U8(0xdd): "uzp2.4s"}[ops[0]], r(3), r(2), r(1))
	default:
		return false
	}
	return true
}
