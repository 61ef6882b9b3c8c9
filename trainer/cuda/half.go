package cuda

import (
	"cmp"
	_ "embed"
	"fmt"

	"ablate/trainer/ops"
	"ablate/trainer/parity"
	"ablate/trainer/random"
)

// halfPTX has a twin of each kernel that uses tensor cores, which rounds its operands to 11 bits.
//
//go:embed kernels/half.ptx
var halfPTX string

// HalfTolerance is Tolerance in half precision: rounding changes each of a product's two factors by up to 2^-11.
const HalfTolerance = 0x1p-10

// UseHalf makes the ops that are bound from now on take one tensor-core product in place of three. It first
// checks those kernels against a device that is trusted, on the cases of that seed. Its error is an *Error.
func (d *Device) UseHalf(trusted ops.Device, seed int) error {
	if d.half == 0 {
		d.half = d.context.Load(halfPTX)
	}
	large := downCase(noise(ops.Planes(2, 128, 160), 1), 32, 1, 1) // the pool has a kernel of its own for such an image
	for _, c := range append(parity.Cases(seed), large) {
		if _, layer := c.Op.(ops.Layer); !layer {
			continue
		}
		// Such rounding rightly changes some of a max-pool's winners, and with them its gradients.
		for i := 0; c.Op == (ops.Down{}) && i < len(c.In); i++ {
			c.In[i].Learned = false
		}
		if err := parity.Compare(c.Run(recording{d}), c.Run(trusted), HalfTolerance); err != nil {
			return cmp.Or[error](d.Err(), &Error{fmt.Errorf("in half precision it disagrees with the processor on %T: %w", c.Op, err)})
		}
	}
	return nil
}

func noise(shape ops.Shape, scale float64) parity.Input {
	return parity.Input{Shape: shape, Values: random.Fill(shape.Size(), scale, random.New(fmt.Sprint(shape)).Signed), Learned: true}
}

func downCase(x parity.Input, width int, first, second float64) parity.Case {
	return parity.Case{Op: ops.Down{}, In: []parity.Input{
		x, noise(ops.Filter(x.C, width), first), noise(ops.Vector(width), 0), noise(ops.Filter(width, width), second), noise(ops.Vector(width), 0),
	}}
}
