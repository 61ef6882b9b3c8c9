package activities

import (
	"fmt"

	"ablate/internal/protocol"
)

// gpuFault is the end of a program whose GPU was full or failed. The trial is handed back, but never to meet the same fault
// for ever: either the worker changes what it offers, or the trial's next fault here counts against its retries.
func (a *attempt) gpuFault(full bool) protocol.End {
	r, slot := a.sweep.runner, a.reservation.Slots[0]
	end := protocol.End{Outcome: protocol.HandedBack, Error: a.log.statedError()}
	r.Notify(fmt.Sprintf("trial %s on %s: %s", a.Trial, slot.Device, end.Error))
	if full && a.reservation.Retire() {
		r.Notify(slot.Device + " has no room for all its slots, and gives one up")
		return end
	}
	err := a.sweep.traits.CheckGPU(a.suspended, slot.GPU)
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
