package golden

import (
	"os"
	"testing"

	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
	"ablate/trainer/random"
	"ablate/trainer/reference"
)

// Plain Go takes minutes over all steps of all cases, so by default it takes one step of those at size 64.
// So do all kernels with -short, which is for an emulator.
func checkAll(t *testing.T, open func(*testing.T) ops.Device, slow bool) {
	values := Read()
	for _, g := range values.SoftDTW {
		if err := g.Check(open(t)); err != nil {
			t.Error(err)
		}
	}
	for _, g := range values.Models {
		t.Run(g.Params.Name, func(t *testing.T) {
			t.Parallel()
			steps := len(g.LossesUnderAdam)
			if slow && os.Getenv("ABLATE_TEST_LONG") == "" {
				if steps = 1; g.Params.ImageSize > 64 {
					t.Skip("set ABLATE_TEST_LONG=1 to run it")
				}
			}
			if err := g.Check(open(t), steps); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestOnReference(t *testing.T) {
	checkAll(t, func(*testing.T) ops.Device { return reference.Device{} }, true)
}

func TestOnCPU(t *testing.T) {
	for _, set := range kernels.Available() {
		t.Run(set.Name, func(t *testing.T) {
			checkAll(t, func(t *testing.T) ops.Device {
				device := cpu.Open(set, 1)
				t.Cleanup(func() { _ = device.Close() })
				return device
			}, set.Name == "go" || testing.Short())
		})
	}
}

func TestStream(t *testing.T) {
	g := Read().Uniform
	stream := random.New(g.Stream)
	for i, want := range g.First {
		if got := stream.Uniform(); got != want {
			t.Errorf("value %d = %v, want %v", i, got, want)
		}
	}
}
