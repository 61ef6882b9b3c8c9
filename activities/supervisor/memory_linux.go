package supervisor

import (
	"bytes"
	"os"
	"strconv"
)

// oomHandicap is in thousandths of the memory. It puts even a trial of many small processes before its worker,
// and still behind another program that takes most of the memory.
const oomHandicap = 300

// volunteerForOOM has the children that start before undo killed ahead of their worker when memory runs out.
func volunteerForOOM() (undo func()) {
	const setting = "/proc/self/oom_score_adj"
	before, _ := os.ReadFile(setting)
	score, _ := strconv.Atoi(string(bytes.TrimSpace(before)))
	_ = os.WriteFile(setting, []byte(strconv.Itoa(min(score+oomHandicap, 1000))), 0) // else the kernel chooses by size alone
	return func() { _ = os.WriteFile(setting, before, 0) }
}
