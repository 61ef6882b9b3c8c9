// Package ops lists the operations that the model is made of, and what a device must do to run them.
package ops

// Shape is channels × height × width. A sound is 1×1×N, and a number 1×1×1.
type Shape struct {
	C, H, W int
	// Interleaved stores a pixel's channels side by side, as the wide layers of the network do.
	// Otherwise each channel is a plane.
	Interleaved bool
}

// Planes is a shape stored channel by channel.
func Planes(c, h, w int) Shape { return Shape{C: c, H: h, W: w} }

// Vector is the shape of n values in a row.
func Vector(n int) Shape { return Planes(1, 1, n) }

// Size is the number of values.
func (s Shape) Size() int { return s.C * s.H * s.W }

// Index is where a value is stored.
func (s Shape) Index(c, y, x int) int {
	if s.Interleaved {
		return (y*s.W+x)*s.C + c
	}
	return (c*s.H+y)*s.W + x
}

// Tensor refers to float32 values in a device's memory. The zero Tensor stands for none.
type Tensor struct {
	Shape
	Data    []float32 // on the host
	Address uint64    // on a GPU
}

// Exists is false for the zero Tensor.
func (t Tensor) Exists() bool { return t.C > 0 }

// View is the part of t that starts offset values in, taken to have the given shape.
func (t Tensor) View(offset int, shape Shape) Tensor {
	if t.Data != nil {
		end := offset + shape.Size()
		return Tensor{Shape: shape, Data: t.Data[offset:end:end]}
	}
	return Tensor{Shape: shape, Address: t.Address + 4*uint64(offset)}
}

// Channel is one plane of t.
func (t Tensor) Channel(c int) Tensor { return t.View(c*t.H*t.W, Planes(1, t.H, t.W)) }

// Aligned rounds a number of values up to whole cache lines.
func Aligned(n int) int { return (n + 15) &^ 15 }
