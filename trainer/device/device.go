// Package device opens a device by the name that users give it, and finds this machine's GPUs.
package device

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"

	"ablate/internal/usage"
	"ablate/trainer/cpu"
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/cuda"
	"ablate/trainer/ops"
)

// Choice is the value of a --device flag: auto, cpu, cuda or cuda:N.
type Choice string

// The choices that name no GPU.
const (
	Auto Choice = "auto"
	CPU  Choice = "cpu"
	CUDA Choice = "cuda"
)

// Set takes a choice that is well formed.
func (c *Choice) Set(text string) error {
	choice := Choice(strings.ToLower(text))
	if _, numbered := choice.Index(); !numbered && choice != Auto && choice != CPU && choice != CUDA {
		return errors.New("give auto, cpu, cuda, or one GPU as in cuda:0")
	}
	*c = choice
	return nil
}

func (c *Choice) String() string { return string(*c) }

// Type names the flag's value in the help.
func (*Choice) Type() string { return "device" }

// Index is the N of cuda:N, which counts the visible GPUs.
func (c Choice) Index() (index int, given bool) {
	digits, found := strings.CutPrefix(string(c), "cuda:")
	n, err := strconv.ParseUint(digits, 10, 16)
	return int(n), found && err == nil
}

// Open returns the device called cpu (or nothing), cuda or cuda:N. The processor uses that many threads, or all for 0.
// The caller closes the device. ABLATE_KERNELS (avx512, avx2, neon or go) overrides the choice of the processor's kernels.
func Open(name string, threads int) (ops.Device, error) {
	if index, numbered := Choice(name).Index(); numbered || Choice(name) == CUDA {
		gpu, err := cuda.Open(index)
		if err != nil {
			return nil, err
		}
		return gpu, nil
	}
	if Choice(name) != CPU && name != "" {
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
