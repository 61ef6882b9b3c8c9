package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// slot is an argument's place on the stack. Kernels that run out of registers count and step there.
func slot(name string) Mem {
	argument, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return argument.Addr
}

func copyOf(from Op) GPVirtual {
	r := GP64()
	MOVQ(from, r)
	return r
}

func argument(name string) GPVirtual { return copyOf(slot(name)) }

func at(base Register) Mem { return Mem{Base: base} }

func address(m Mem) GPVirtual {
	r := GP64()
	LEAQ(m, r)
	return r
}

// alignedLocal is the address of that many bytes on the stack, from the start of a cache line.
func alignedLocal(bytes int) GPVirtual {
	r := address(AllocLocal(bytes + panelBytes).Offset(panelBytes - 1))
	ANDQ(I32(-panelBytes), r)
	return r
}

// offsetBy is base plus the int32 at offset.
func offsetBy(base Op, offset Mem) GPVirtual {
	r := GP64()
	MOVLQSX(offset, r)
	ADDQ(base, r)
	return r
}

// stride addresses up to six evenly spaced places with no arithmetic in the loop.
type stride struct{ one, three, five Register }

func newStride(name string, places int) stride {
	s := stride{one: argument(name)}
	if places > 3 {
		s.three = address(Mem{Base: s.one, Index: s.one, Scale: 2})
	}
	if places > 5 {
		s.five = address(Mem{Base: s.one, Index: s.one, Scale: 4})
	}
	return s
}

func (s stride) from(base Register, i int) Mem {
	switch i {
	case 0:
		return at(base)
	case 3:
		return Mem{Base: base, Index: s.three, Scale: 1}
	case 5:
		return Mem{Base: base, Index: s.five, Scale: 1}
	}
	return Mem{Base: base, Index: s.one, Scale: uint8(i)}
}

var labels int

func newLabel() string {
	labels++
	return fmt.Sprint("l", labels)
}

// repeat runs body counter times, which must be at least once, and uses the counter up.
func repeat(counter Op, body func()) {
	top := newLabel()
	Label(top)
	body()
	DECQ(counter)
	JNZ(LabelRef(top))
}

// when runs body if the argument has the value.
func when(name string, value int, body func()) {
	skip := newLabel()
	CMPQ(slot(name), U32(value))
	JNE(LabelRef(skip))
	body()
	Label(skip)
}

// advance moves a pointer on by several steps.
func advance(pointer Op, times int, step string) {
	bytes := argument(step)
	IMUL3Q(U32(int32(times)), bytes, bytes)
	ADDQ(bytes, pointer)
}

// eachVector visits the vectors of a panel, by offset.
func eachVector(visit func(offset int)) {
	for offset := 0; offset < panelBytes; offset += vectorBytes {
		visit(offset)
	}
}
