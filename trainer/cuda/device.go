// Package cuda runs the ops on an NVIDIA GPU.
//
// Binding an op only describes its kernels' launches. They start one by one or, once recorded, as a CUDA graph.
// Work is cut up by its shape alone, so results repeat to the bit.
package cuda

import (
	"cmp"
	_ "embed"
	"fmt"
	"math"

	"ablate/trainer/cuda/driver"
	"ablate/trainer/ops"
)

// ptx is what kernels/generate.sh makes of the CUDA sources, for compute capability 8.0 and up.
//
//go:embed kernels/kernels.ptx
var ptx string

// Error is a GPU's failure, as opposed to a model's.
type Error struct{ Cause error }

func (e *Error) Error() string { return "GPU: " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// Full reports whether the GPU is out of memory, or takes one process at a time and has one.
func (e *Error) Full() bool {
	return driver.Is(e.Cause, driver.OutOfMemory) || driver.Is(e.Cause, driver.Unavailable)
}

// Device is a GPU.
type Device struct {
	gpu           driver.GPU
	context       *driver.Context
	kernels, half driver.Module // half is 0 until UseHalf
	bases         map[ops.Transform]*basis
	recording     *[]*launch // nil while launches start at once
	recorded      []*launch  // the last graph
}

// Open starts the visible GPU of that index. Its error is an *Error.
func Open(index int) (*Device, error) {
	d, err := open(index)
	if err != nil {
		return nil, &Error{err}
	}
	return d, nil
}

func open(index int) (*Device, error) {
	library, err := driver.Load()
	if err != nil {
		return nil, err
	}
	gpus, err := library.GPUs()
	if err != nil {
		return nil, err
	}
	if index >= len(gpus) {
		return nil, fmt.Errorf("there is no cuda:%d among the %d visible", index, len(gpus))
	}
	d := &Device{gpu: gpus[index], bases: map[ops.Transform]*basis{}}
	if d.gpu.Major < 8 {
		return nil, fmt.Errorf("%s has compute capability %d.%d, and the kernels need 8.0", d.gpu.Name, d.gpu.Major, d.gpu.Minor)
	}
	if d.context, err = library.Open(d.gpu); err != nil {
		return nil, err
	}
	if d.kernels = d.context.Load(ptx); d.context.Err != nil {
		return nil, d.context.Close()
	}
	return d, nil
}

func (d *Device) Name() string { return "cuda/" + d.gpu.Name }

func (d *Device) Alloc(shape ops.Shape) ops.Tensor {
	t := d.scratch(shape)
	d.context.Clear(t.Address, shape.Size())
	return t
}

// scratch is memory of undefined content. Each op has its own, so that ops can run side by side.
func (d *Device) scratch(shape ops.Shape) ops.Tensor {
	if shape.Size() > math.MaxInt32 {
		d.fail(fmt.Errorf("a tensor of %d values is beyond the kernels' 32-bit indices", shape.Size()))
	}
	return ops.Tensor{Shape: shape, Address: d.context.Alloc(shape.Size())}
}

// words is scratch for n values of 32 bits.
func (d *Device) words(n int) ops.Tensor { return d.scratch(ops.Vector(n)) }

func (d *Device) Write(dst ops.Tensor, src []float32) {
	driver.Write(d.context, dst.Address, src[:min(len(src), dst.Size())])
}

func (d *Device) Read(dst []float32, src ops.Tensor) {
	if d.context.Read(dst[:min(len(dst), src.Size())], src.Address); d.context.Err != nil {
		for i := range dst {
			dst[i] = float32(math.NaN())
		}
	}
}

func (d *Device) fail(err error) { d.context.Err = cmp.Or(d.context.Err, err) }

func (d *Device) Err() error {
	if d.context.Err == nil {
		return nil
	}
	return &Error{d.context.Err}
}

func (d *Device) Close() error {
	_ = d.context.Close() // Err has it
	return d.Err()
}

// passes is the launches of an op. backward is called only if the gradient is wanted.
type passes struct {
	forward  []*launch
	backward func() []*launch
}

func (d *Device) Bind(op ops.Op, call ops.Call) ops.Kernel {
	p := d.bind(op, call)
	kernel := ops.Kernel{Forward: func() { d.start(p.forward) }}
	if call.OutGrad.Exists() {
		backward := p.backward()
		kernel.Backward = func() { d.start(backward) }
	}
	return kernel
}

func (d *Device) bind(op ops.Op, c ops.Call) passes {
	switch op := op.(type) {
	case ops.Down:
		return d.down(c)
	case ops.Conv:
		return d.layer(convolution, c)
	case ops.TConv:
		return d.layer(transposed(op.Stride), c)
	case ops.Mix:
		return d.mix(c)
	case ops.Join:
		return d.join(c)
	case ops.Rearrange:
		return d.rearrange(op, c)
	case ops.Stretch:
		return d.stretch(c)
	case ops.Analyse:
		return d.analyse(op.Transform, c)
	case ops.Synthesise:
		return d.synthesise(op.Transform, c)
	case ops.Magnitude:
		return d.polar(false, c)
	case ops.Phase:
		return d.polar(true, c)
	case ops.Modulate:
		return d.modulate(op, c)
	case ops.Convolve:
		return d.convolve(op, c)
	case ops.MatchEnergy:
		return d.matchEnergy(c)
	case ops.Blend:
		return d.blend(c)
	case ops.Wrap:
		return d.wrap(op, c)
	case ops.Round:
		return d.round(op, c)
	case ops.Sum:
		return d.sum(op, c)
	case ops.MeanSquare:
		return d.meanSquare(c)
	case ops.MeanError:
		return d.meanError(c)
	case ops.SoftDTW:
		return d.softDTW(op, c)
	case ops.Adam:
		return d.adam(c)
	}
	panic(fmt.Sprintf("no CUDA kernel for %T", op))
}
