package cuda

import (
	"encoding/binary"
	"math"
	"reflect"
	"strings"

	"ablate/trainer/cuda/driver"
	"ablate/trainer/ops"
)

const (
	block = 256 // threads, unless a kernel says otherwise
	// fullGrid is enough blocks to fill a large GPU: two for each of an H100's multiprocessors.
	fullGrid = 264
)

// pointer is a kernel's argument, with the memory that the kernel may touch through it. That of no tensor is null.
type pointer struct {
	start, end uint64
	written    bool
}

func in(t ops.Tensor) pointer { return pointer{t.Address, t.Address + 4*uint64(t.Size()), false} }

// out may be read as well.
func out(t ops.Tensor) pointer { return pointer{t.Address, in(t).end, true} }

// launch is one kernel, bound to its arguments.
type launch struct {
	driver.Launch
	kernel  string
	touches []pointer
}

// grid is the number of blocks in up to three dimensions.
type grid []int

// launch takes the kernel's arguments as pointers, ints, bools (an int in C++), float32s, and structs and arrays of those.
// A struct's pointers come first, so that it needs no padding within.
func (d *Device) launch(kernel string, blocks grid, arguments ...any) *launch {
	module := d.kernels
	if d.half != 0 && strings.Contains(halfPTX, ".entry "+kernel+"_half(") {
		module, kernel = d.half, kernel+"_half"
	}
	l, encoded := &launch{kernel: kernel}, make([][]byte, len(arguments))
	for i, argument := range arguments {
		encoded[i] = append(l.encode(nil, reflect.ValueOf(argument)), 0, 0, 0, 0) // a struct may end in padding
	}
	l.Launch = d.context.Prepare(module, kernel, encoded)
	l.Grid, l.Block = [3]uint32{1, 1, 1}, [3]uint32{block, 1, 1}
	for i, n := range blocks {
		l.Grid[i] = uint32(n)
	}
	return l
}

// each launches n threads of a kernel whose first argument is n.
func (d *Device) each(kernel string, n int, arguments ...any) *launch {
	return d.launch(kernel, grid{ceilDiv(n, block)}, append([]any{n}, arguments...)...)
}

// inBlocksOf sets the number of threads in a block.
func (l *launch) inBlocksOf(threads int) *launch {
	l.Block[0] = uint32(threads)
	return l
}

func (l *launch) encode(to []byte, v reflect.Value) []byte {
	word := func(bits uint32) []byte { return binary.LittleEndian.AppendUint32(to, bits) }
	switch {
	case v.Type() == reflect.TypeFor[pointer]():
		p := pointer{v.Field(0).Uint(), v.Field(1).Uint(), v.Field(2).Bool()}
		l.touches = append(l.touches, p)
		return binary.LittleEndian.AppendUint64(to, p.start)
	case v.CanInt():
		return word(uint32(v.Int()))
	case v.CanFloat():
		return word(math.Float32bits(float32(v.Float())))
	case v.Kind() == reflect.Bool && v.Bool():
		return word(1)
	case v.Kind() == reflect.Bool:
		return word(0)
	case v.Kind() == reflect.Array:
		for _, element := range v.Seq2() {
			to = l.encode(to, element)
		}
	default:
		for _, field := range v.Fields() {
			to = l.encode(to, field)
		}
	}
	return to
}

func (d *Device) start(launches []*launch) {
	if d.recording != nil {
		*d.recording = append(*d.recording, launches...)
		return
	}
	for _, l := range launches {
		d.context.Start(&l.Launch)
	}
}

func only(l *launch) []*launch { return []*launch{l} }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// constant puts a table on the GPU.
func constant[T any](d *Device, values []T) ops.Tensor {
	t := d.words(binary.Size(values) / 4)
	driver.Write(d.context, t.Address, values)
	return t
}
