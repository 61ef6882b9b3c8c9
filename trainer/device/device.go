// Package device opens a device by the name that users give it.
package device

import (
	"fmt"

	"ablate/trainer/ops"
	"ablate/trainer/reference"
)

// Open returns the device called name, which may use that many threads. The caller closes it.
func Open(name string, threads int) (ops.Device, error) {
	if name == "cpu" || name == "" {
		return reference.Device{}, nil
	}
	return nil, fmt.Errorf("unknown device %q", name)
}
