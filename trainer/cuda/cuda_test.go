package cuda

import (
	"fmt"
	"os"
	"reflect"
	"testing"

	"ablate/trainer/cuda/emulator"
	"ablate/trainer/golden"
	"ablate/trainer/parity"
	"ablate/trainer/reference"
)

var long = os.Getenv("ABLATE_TEST_LONG") != ""

func emulate(t *testing.T) { t.Setenv("ABLATE_CUDA_DRIVER", emulator.Library(t)) }

func openEmulated(t *testing.T) *Device {
	emulate(t)
	d, err := Open(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func checkCase(t *testing.T, c parity.Case) {
	t.Run(c.String(), func(t *testing.T) {
		got := c.Run(openEmulated(t))
		if err := parity.Compare(got, c.Run(reference.Device{}), 2e-5); err != nil {
			t.Fatal(err)
		}
		t.Setenv("EMULATED_ORDER", "backward")
		if !reflect.DeepEqual(c.Run(openEmulated(t)), got) {
			t.Error("another order of the threads gives other bits")
		}
	})
}

func TestOpsMatchTheReferenceInAnyOrder(t *testing.T) {
	for seed := range map[bool]int{false: 2, true: 6}[long] {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			for _, c := range parity.Cases(seed) {
				checkCase(t, c)
			}
		})
	}
}

func TestGolden(t *testing.T) {
	values := golden.Read()
	for _, g := range values.SoftDTW {
		if err := g.Check(openEmulated(t)); err != nil {
			t.Error(err)
		}
	}
	for _, g := range values.Models {
		t.Run(g.Params.Name, func(t *testing.T) {
			if err := g.Check(openEmulated(t), len(g.LossesUnderAdam)); err != nil {
				t.Error(err)
			}
		})
	}
}
