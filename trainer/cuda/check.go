package cuda

import (
	"cmp"
	"fmt"

	"ablate/trainer/ops"
	"ablate/trainer/parity"
)

// Tolerance is how far an op's results may be from another device's, as a share of their largest.
const Tolerance = 2e-5

// recording is a device whose kernels each run as a CUDA graph.
type recording struct{ *Device }

func (r recording) Bind(op ops.Op, call ops.Call) ops.Kernel {
	kernel := r.Device.Bind(op, call)
	if kernel.Forward = r.Record(kernel.Forward); kernel.Backward != nil {
		kernel.Backward = r.Record(kernel.Backward)
	}
	return kernel
}

// Check runs a small case of every op here and on a device that is trusted, and says where they first disagree.
func (d *Device) Check(trusted ops.Device, seed int) error {
	for _, c := range parity.Cases(seed) {
		if err := parity.Compare(c.Run(recording{d}), c.Run(trusted), Tolerance); err != nil {
			return cmp.Or(d.Err(), fmt.Errorf("it disagrees with the processor on %T: %w", c.Op, err))
		}
	}
	return nil
}
