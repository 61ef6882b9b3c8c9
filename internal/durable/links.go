package durable

import (
	"os"
	"path/filepath"
	"strconv"
)

// Descriptor reports which of the process's descriptors a path such as /dev/stdout or /dev/fd/3 stands for.
func Descriptor(path string) (int, bool) { return descriptorAt(follow(path)) }

func descriptorAt(path string) (int, bool) {
	folder, err := filepath.EvalSymlinks("/dev/fd")
	if err != nil || filepath.Dir(path) != folder {
		return 0, false
	}
	descriptor, err := strconv.Atoi(filepath.Base(path))
	return descriptor, err == nil
}

// follow gives where a path's links end, whether or not a file is there. It stops at a descriptor,
// whose link only describes what is open.
func follow(path string) string {
	for range 40 { // the kernel's limit
		folder, name := filepath.Split(path) // not Dir, which would cancel a ".." against a link
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			break
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if _, open := descriptorAt(path); open || err != nil {
			break
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
	return path
}
