package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// Free gives back the room of a file's first bytes, where the file system can.
func Free(file *os.File, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, 0, size)
}
