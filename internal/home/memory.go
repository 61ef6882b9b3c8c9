package home

import (
	"fmt"
	"os"
	"strings"
)

// oomKills counts the processes that Linux has killed for lack of memory, also at a container's limit. Elsewhere it is 0.
func oomKills() (kills int) {
	counters, _ := os.ReadFile("/proc/vmstat")
	_, rest, _ := strings.Cut(string(counters), "\noom_kill ")
	_, _ = fmt.Sscan(rest, &kills)
	return kills
}
