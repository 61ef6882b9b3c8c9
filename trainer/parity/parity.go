// Package parity compares a device with another, op by op, on seeded random shapes and values.
package parity

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"ablate/trainer/ops"
	"ablate/trainer/random"
)

// Case is one use of an op.
type Case struct {
	Op ops.Op
	In []Input
}

// Input is a tensor's values, and whether the op must give its gradient.
type Input struct {
	ops.Shape
	Values  []float32
	Learned bool
}

func (c Case) String() string { return fmt.Sprintf("%T%v%v", c.Op, c.Op, c.shapes()) }

func (c Case) shapes() (shapes []ops.Shape) {
	for _, in := range c.In {
		shapes = append(shapes, in.Shape)
	}
	return shapes
}

// Run returns the output, the inputs as the op left them, and the gradients. It runs the op twice, over
// outputs that start as NaN, to show up anything that is left unwritten or added to.
func (c Case) Run(device ops.Device) (results [][]float32) {
	tensor := func(shape ops.Shape, values []float32) ops.Tensor {
		t := device.Alloc(shape)
		device.Write(t, values)
		return t
	}
	unwritten := func(shape ops.Shape) ops.Tensor {
		return tensor(shape, slices.Repeat([]float32{float32(math.NaN())}, shape.Size()))
	}
	shape := c.Op.Output(c.shapes())
	noise := random.Fill(shape.Size(), 1, random.New("parity").Signed)
	call := ops.Call{Out: unwritten(shape), InGrad: make([]ops.Tensor, len(c.In))}
	if c.Op == (ops.Adam{}) {
		call.Out = tensor(shape, noise)
	}
	for i, in := range c.In {
		call.In = append(call.In, tensor(in.Shape, in.Values))
		if in.Learned {
			call.InGrad[i] = unwritten(in.Shape)
		}
	}
	if slices.ContainsFunc(call.InGrad, ops.Tensor.Exists) {
		call.OutGrad = tensor(shape, noise)
	}
	kernel := device.Bind(c.Op, call)
	for range 2 {
		if kernel.Forward(); call.OutGrad.Exists() {
			kernel.Backward()
		}
	}
	for _, t := range slices.Concat([]ops.Tensor{call.Out}, call.In, call.InGrad) {
		values := make([]float32, t.Size())
		if t.Exists() {
			device.Read(values, t)
		}
		results = append(results, values)
	}
	return results
}

// Compare checks the results of Run on two devices: no value may differ by more than tolerance times the
// largest of its tensor.
//
// Rounding may rightly decide a LeakyReLU's side, or a max-pool's winner. The cases keep clear of the first,
// and a near tie is so rare that a test can choose seeds without one.
func Compare(got, want [][]float32, tolerance float64) error {
	for t := range want {
		largest := 0.0
		for _, w := range want[t] {
			largest = max(largest, math.Abs(float64(w)))
		}
		for i, w := range want[t] {
			if !(math.Abs(float64(got[t][i]-w)) <= tolerance*largest) {
				return fmt.Errorf("result %d, value %d of %d: got %g, want %g (the largest is %g)", t, i, len(want[t]), got[t][i], w, largest)
			}
		}
	}
	return nil
}

// Cases draws a case of every op, in each form that the model gives it.
func Cases(seed int) []Case {
	d := drawer{rand.New(random.New(fmt.Sprint("parity ", seed)))}
	return slices.Concat(d.layers(), d.pictures(), d.transforms(), d.sounds(), d.learning())
}
