package model

import (
	"testing"

	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

func openCPU(t testing.TB, set *kernels.Set, threads int) ops.Device {
	device := cpu.Open(set, threads)
	t.Cleanup(func() { _ = device.Close() })
	return device
}

func TestGoldenOnCPU(t *testing.T) {
	for _, set := range kernels.Available() {
		t.Run(set.Name+"/soft-DTW", func(t *testing.T) { checkGoldenSoftDTW(t, openCPU(t, set, 2)) })
		for _, g := range readGolden(t).Models {
			t.Run(set.Name+"/"+string(g.Params), func(t *testing.T) {
				t.Parallel()
				g.checkOn(t, openCPU(t, set, 1), set.Name == "go")
			})
		}
	}
}
