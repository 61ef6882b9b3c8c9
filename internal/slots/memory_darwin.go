package slots

import "golang.org/x/sys/unix"

// memory is the machine's bytes.
func memory() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize")
	return int64(bytes)
}
