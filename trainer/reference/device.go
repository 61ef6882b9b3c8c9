// Package reference is every op written plainly, with sums in float64. It defines the mathematics, and
// is the oracle that the fast devices are tested against.
package reference

import (
	"fmt"

	"ablate/trainer/ops"
)

// Device runs the reference ops on one thread.
type Device struct{}

func (Device) Name() string { return "reference" }

func (Device) Alloc(shape ops.Shape) ops.Tensor {
	return ops.Tensor{Shape: shape, Data: make([]float32, shape.Size())}
}

func (Device) Write(dst ops.Tensor, src []float32) { copy(dst.Data, src) }

func (Device) Read(dst []float32, src ops.Tensor) { copy(dst, src.Data) }

func (Device) Err() error { return nil }

func (Device) Close() error { return nil }

func (Device) Bind(op ops.Op, call ops.Call) ops.Kernel {
	switch op := op.(type) {
	case ops.Down:
		return down(call)
	case ops.Conv:
		return conv(call)
	case ops.TConv:
		return tconv(op, call)
	case ops.Mix:
		return mix(call)
	case ops.Join:
		return join(call)
	case ops.Rearrange:
		return rearrange(op, call)
	case ops.Stretch:
		return stretch(call)
	case ops.Analyse:
		return analyse(op.Transform, call)
	case ops.Synthesise:
		return synthesise(op.Transform, call)
	case ops.Magnitude:
		return magnitude(call)
	case ops.Phase:
		return phase(call)
	case ops.Modulate:
		return modulate(op, call)
	case ops.Convolve:
		return convolve(op, call)
	case ops.MatchEnergy:
		return matchEnergy(call)
	case ops.Blend:
		return blend(call)
	case ops.Wrap:
		return wrap(op, call)
	case ops.Round:
		return round(op, call)
	case ops.Sum:
		return sum(op, call)
	case ops.MeanSquare:
		return meanSquare(call)
	case ops.MeanError:
		return meanError(call)
	case ops.SoftDTW:
		return softDTW(op, call)
	case ops.Adam:
		return adam(call)
	}
	panic(fmt.Sprintf("no reference for %T", op))
}

// set gives each element of t, if t exists, the value at its index.
func set(t ops.Tensor, value func(i int) float64) {
	for i := range t.Data {
		t.Data[i] = float32(value(i))
	}
}

// store rounds values into t, if t exists.
func store(t ops.Tensor, values []float64) { set(t, func(i int) float64 { return values[i] }) }

func wide(values []float32) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(v)
	}
	return out
}

func dot(a, b []float32) (sum float64) {
	for i, v := range a {
		sum += float64(v) * float64(b[i])
	}
	return sum
}
