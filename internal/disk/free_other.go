//go:build !linux

package disk

import "os"

// Free does nothing here. On Linux it gives back the room of a file's first bytes.
func Free(*os.File, int64) {}
