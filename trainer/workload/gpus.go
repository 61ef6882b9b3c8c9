package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"ablate/activities/supervisor"
	"ablate/internal/slots"
	"ablate/internal/usage"
	"ablate/trainer/device"
)

// ChooseGPUs implements sweeps.GPUChooser. A GPU that fails its check is reported and left out.
// But if all do, they are still offered to commands, whose needs may be other than the trainer's.
func (Trainer) ChooseGPUs(ctx context.Context, name string, notify func(string)) (offered []slots.Slot, checked bool, err error) {
	choice := device.Choice(name)
	if choice == device.CPU {
		return nil, false, nil
	}
	insist := choice != device.Auto && choice != ""
	gpus, err := device.GPUs()
	if err != nil && insist {
		return nil, false, fmt.Errorf("--device %s: %w", choice, err)
	} else if err != nil {
		notify(fmt.Sprintf("no GPU can be used, so the built-in trainer runs on the processor (--device cpu asks for that): %v", err))
		return slots.DeclaredGPUs(ctx), false, nil
	}

	index, numbered := choice.Index()
	if insist && index >= len(gpus) {
		return nil, false, usage.Errorf("--device %s: this process can see %d GPU(s)", choice, len(gpus))
	}
	var checks sync.WaitGroup
	passed := make([]slots.Slot, len(gpus))
	for i, gpu := range gpus {
		if numbered && i != index {
			continue
		}
		slot := slots.OnGPU(i, gpu.ID, gpu.UUID)
		offered = append(offered, slot)
		checks.Go(func() {
			if err := checkGPU(ctx, gpu.ID); err != nil && ctx.Err() == nil {
				notify(fmt.Sprintf("%s (%s) will not train: %v", slot.Device, gpu.Name, err))
			} else {
				passed[i] = slot
			}
		})
	}
	checks.Wait()

	switch passed = slices.DeleteFunc(passed, func(s slots.Slot) bool { return s == slots.Slot{} }); {
	case len(passed) > 0:
		return passed, true, nil
	case insist:
		return nil, false, fmt.Errorf("--device %s: no GPU passed its check", choice)
	case len(offered) > 0:
		notify("the built-in trainer runs on the processor; commands still get the GPUs")
	}
	return offered, false, nil
}

// checkLimit allows for the driver to compile the kernels, which it does once on each machine.
const checkLimit = 3 * time.Minute

// checkGPU says why the trainer must not use a GPU, if it must not. The check is a process of its own, since a faulty GPU
// can hang or crash its caller, and a sound one would keep memory for it.
func checkGPU(ctx context.Context, id string) error {
	self, err := supervisor.Self()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, checkLimit, fmt.Errorf("its check did not end within %v", checkLimit))
	defer cancel()
	check := exec.CommandContext(ctx, self, "check-gpu")
	check.Args[0], check.Env = "ablate", append(os.Environ(), "CUDA_VISIBLE_DEVICES="+id)
	verdict := make(chan error, 1)
	go func() {
		output, err := check.CombinedOutput()
		if cause, _, _ := strings.Cut(string(output), "\n"); err != nil && cause != "" {
			err = errors.New(strings.TrimPrefix(strings.TrimPrefix(cause, "ablate: "), "GPU: "))
		}
		verdict <- err
	}()
	select {
	case err = <-verdict:
	case <-ctx.Done(): // a process that is stuck in the driver outlives SIGKILL
	}
	return cmp.Or(context.Cause(ctx), err)
}
