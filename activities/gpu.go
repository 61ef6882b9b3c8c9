package activities

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"ablate/activities/supervisor"
	"ablate/internal/protocol"
)

// checkLimit allows for the driver to compile the kernels, which it does once on each machine.
const checkLimit = 3 * time.Minute

// CheckGPU says why the trainer must not use a GPU, if it must not. The check is a process of its own, since a faulty GPU
// can hang or crash its caller, and a sound one would keep memory for it.
func CheckGPU(ctx context.Context, id string) error {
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

// gpuFault is the end of a trainer whose GPU was full or failed. The trial is handed back, but never to meet the same fault
// for ever: either the worker changes what it offers, or the trial's next fault here counts against its retries.
func (a *attempt) gpuFault(full bool) protocol.End {
	r, slot := a.sweep.runner, a.reservation.Slots[0]
	end := protocol.End{Outcome: protocol.HandedBack, Error: a.log.trainersError()}
	r.Notify(fmt.Sprintf("trial %s on %s: %s", a.Trial, slot.Device, end.Error))
	if full && a.reservation.Retire() {
		r.Notify(slot.Device + " has no room for all its slots, and gives one up")
		return end
	}
	err := CheckGPU(a.suspended, slot.GPU)
	if a.suspended.Err() != nil {
		return end
	}
	if err != nil {
		r.Notify(fmt.Sprintf("%s no longer passes its check: %v", slot.Device, err))
		r.LostGPU()
	} else if _, again := r.gpuFaults.LoadOrStore(a.Trial, true); again {
		end.Outcome = protocol.Failed
	}
	return end
}
