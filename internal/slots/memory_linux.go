package slots

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

// memory is the machine's bytes, or the least limit of the control groups around this process.
func memory() int64 {
	bytes := int64(math.MaxInt64)
	var machine syscall.Sysinfo_t
	if syscall.Sysinfo(&machine) == nil {
		bytes = int64(machine.Totalram) * int64(machine.Unit)
	}
	groups, _ := os.ReadFile("/proc/self/cgroup")
	_, group, _ := strings.Cut(string(groups), "0::")
	for group = path.Clean("/" + strings.TrimSpace(group)); ; group = path.Dir(group) {
		text, _ := os.ReadFile(path.Join("/sys/fs/cgroup", group, "memory.max"))
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			bytes = min(bytes, limit)
		}
		if group == "/" {
			return bytes
		}
	}
}
