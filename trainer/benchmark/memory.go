package benchmark

import (
	"runtime"
	"syscall"
)

// PeakMemory is the most that this process has held in memory, in MiB.
func PeakMemory() (int64, error) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		return usage.Maxrss >> 20, err
	}
	return usage.Maxrss >> 10, err
}
