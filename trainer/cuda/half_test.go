package cuda

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
	"ablate/trainer/parity"
	"ablate/trainer/reference"
)

func processor(t *testing.T) ops.Device {
	d := cpu.Open(kernels.Available()[0], 1)
	t.Cleanup(func() { _ = d.Close() })
	return d
}

func TestHalfPrecisionIsWithinItsTolerance(t *testing.T) {
	for seed := range map[bool]int{false: 1, true: 6}[long] {
		if err := openEmulated(t).UseHalf(processor(t), seed); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func TestAGPUThatIsWrongInHalfPrecisionIsRefused(t *testing.T) {
	t.Setenv("EMULATED_GPUS", "wrong")
	if failure, ok := errors.AsType[*Error](openEmulated(t).UseHalf(processor(t), 0)); !ok || !strings.Contains(failure.Error(), "in half precision") {
		t.Errorf("got %v", failure)
	}
}

// to11Bits rounds an input's values, of which none is halfway.
func to11Bits(in parity.Input) parity.Input {
	in.Values = slices.Clone(in.Values)
	for i, v := range in.Values {
		in.Values[i] = math.Float32frombits((math.Float32bits(v) + 1<<12) &^ (1<<13 - 1))
	}
	return in
}

func TestHalfPrecisionIsFloat32OnRoundedOperands(t *testing.T) {
	d := openEmulated(t)
	if err := d.UseHalf(processor(t), 0); err != nil {
		t.Fatal(err)
	}
	// This block's first convolution passes a positive plane on as it is.
	down := downCase(noise(ops.Planes(1, 16, 24), 1), 32, 0, 1)
	copy(down.In[1].Values[4*32:], slices.Repeat([]float32{1}, 32))
	for i, v := range down.In[0].Values {
		down.In[0].Values[i] = max(v, -v)
	}
	image := noise(ops.Shape{C: 48, H: 8, W: 8, Interleaved: true}, 1)
	layer := func() []parity.Input {
		return []parity.Input{noise(ops.Filter(48, 32), 1), noise(ops.Vector(32), 0), image}
	}
	for _, c := range []parity.Case{down, {Op: ops.Conv{}, In: layer()}, {Op: ops.TConv{Stride: 4, Interleaved: true}, In: layer()}} {
		rounded := parity.Case{Op: c.Op}
		for _, in := range c.In {
			for i, v := range in.Values { // float16 and TF32 break ties differently
				if bits := math.Float32bits(v); bits&(1<<13-1) == 1<<12 {
					in.Values[i] = math.Float32frombits(bits + 1)
				}
			}
			rounded.In = append(rounded.In, to11Bits(in))
		}
		output := c.Run(d)[:1]
		if err := parity.Compare(output, rounded.Run(reference.Device{})[:1], Tolerance); err != nil {
			t.Errorf("%v: %v", c, err)
		}
		if parity.Compare(output, c.Run(reference.Device{})[:1], Tolerance) == nil {
			t.Errorf("%v has the accuracy of float32", c)
		}
	}
}

func TestEveryTensorCoreKernelHasATwinWithAThirdOfItsProducts(t *testing.T) {
	products := func(ptx string) map[string]int {
		counts, name := map[string]int{}, regexp.MustCompile(`^\w+`)
		for _, kernel := range strings.Split(ptx, ".entry ")[1:] {
			counts[name.FindString(kernel)] = strings.Count(kernel, "mma.sync")
		}
		return counts
	}
	half := products(halfPTX)
	for name, count := range products(ptx) {
		if twin := half[name+"_half"]; 3*twin != count {
			t.Errorf("%s has %d products, and its twin %d", name, count, twin)
		}
	}
}
