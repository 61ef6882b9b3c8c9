// Package device opens a device by the name that users give it.
package device

import (
	"os"
	"runtime"

	"ablate/internal/usage"
	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// Open returns the device called name, which may use that many threads, or all for 0. The caller closes it.
// ABLATE_KERNELS (avx512, avx2 or go) overrides the choice of the CPU's kernels.
func Open(name string, threads int) (ops.Device, error) {
	if name != "cpu" && name != "" {
		return nil, usage.Errorf("unknown device %q", name)
	}
	set, err := kernels.Named(os.Getenv("ABLATE_KERNELS"))
	if err != nil {
		return nil, usage.Errorf("ABLATE_KERNELS: %w", err)
	}
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return cpu.Open(set, threads), nil
}
