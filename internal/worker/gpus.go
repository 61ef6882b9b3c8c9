package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"ablate/activities"
	"ablate/internal/slots"
	"ablate/internal/usage"
	"ablate/trainer/device"
)

// errLostGPU is why a worker hands its trials back and starts again.
var errLostGPU = errors.New("a GPU was lost")

// chooseGPUs returns a slot on each GPU to offer, and whether the built-in trainer may use them. A GPU that fails its
// check is reported and left out. But if all do, they are still offered to commands, whose needs may be other than the trainer's.
func (o Options) chooseGPUs(ctx context.Context) (offered []slots.Slot, trains bool, err error) {
	if o.Device == device.CPU {
		return nil, false, nil
	}
	insist := o.Device != device.Auto && o.Device != ""
	gpus, err := device.GPUs()
	if err != nil && insist {
		return nil, false, fmt.Errorf("--device %s: %w", o.Device, err)
	} else if err != nil {
		o.Notify(fmt.Sprintf("no GPU can be used, so the built-in trainer runs on the processor (--device cpu asks for that): %v", err))
		return slots.DeclaredGPUs(ctx), false, nil
	}

	index, numbered := o.Device.Index()
	if insist && index >= len(gpus) {
		return nil, false, usage.Errorf("--device %s: this process can see %d GPU(s)", o.Device, len(gpus))
	}
	var mu sync.Mutex
	var checks sync.WaitGroup
	failed := map[slots.Slot]bool{}
	for i, gpu := range gpus {
		if numbered && i != index {
			continue
		}
		slot := slots.OnGPU(i, gpu.ID)
		offered = append(offered, slot)
		checks.Go(func() {
			if err := activities.CheckGPU(ctx, gpu.ID); err != nil && ctx.Err() == nil {
				o.Notify(fmt.Sprintf("%s (%s) will not train: %v", slot.Device, gpu.Name, err))
				mu.Lock()
				defer mu.Unlock()
				failed[slot] = true
			}
		})
	}
	checks.Wait()

	switch {
	case len(failed) < len(offered):
		return slices.DeleteFunc(offered, func(s slots.Slot) bool { return failed[s] }), true, nil
	case insist:
		return nil, false, fmt.Errorf("--device %s: no GPU passed its check", o.Device)
	case len(offered) > 0:
		o.Notify("the built-in trainer runs on the processor; commands still get the GPUs")
	}
	return offered, false, nil
}
