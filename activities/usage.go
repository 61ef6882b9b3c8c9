package activities

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"ablate/activities/report"
)

// gpuInterval is how often the driver is asked what each process holds.
const gpuInterval = 2 * time.Second

// gpuProcesses is its latest answer, which all trials share: MiB by process id.
var gpuProcesses struct {
	sync.Mutex
	memory map[int]int64
	asked  time.Time
}

func gpuMemoryByProcess() map[int]int64 {
	gpuProcesses.Lock()
	defer gpuProcesses.Unlock()
	if time.Since(gpuProcesses.asked) > gpuInterval/2 {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		output, _ := exec.CommandContext(ctx, "nvidia-smi", "--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits").Output() // without it, nothing is known
		gpuProcesses.memory, gpuProcesses.asked = map[int]int64{}, time.Now()
		for line := range strings.Lines(string(output)) {
			var pid int
			var used int64
			if _, err := fmt.Sscanf(line, "%d, %d", &pid, &used); err == nil {
				gpuProcesses.memory[pid] += used
			}
		}
	}
	return gpuProcesses.memory
}

// watchGPU notes the peak of what the attempt's processes hold, which are known by their environment.
func (a *attempt) watchGPU(exited <-chan struct{}) {
	for ticks := time.Tick(gpuInterval); a.sweep.device(a.reservation) != "cpu"; {
		select {
		case <-exited:
			return
		case <-ticks:
		}
		var total int64
		for pid, used := range gpuMemoryByProcess() {
			if variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); bytes.Contains(variables, []byte(a.scratch.media())) {
				total += used << 20
			}
		}
		a.gpuMemory.Store(max(a.gpuMemory.Load(), total))
	}
}

// measure adds what a process used to the attempt's usage. In a container the driver knows other process ids, and only PyTorch's count is left.
func (a *attempt) measure(e ending) {
	a.usage.Seconds, a.usage.CPUSeconds = a.awake.Seconds(), a.usage.CPUSeconds+e.CPU.Seconds()
	a.usage.Memory = max(a.usage.Memory, e.Memory)
	a.usage.GPUMemory, a.torchMemory = max(a.usage.GPUMemory, a.gpuMemory.Load(), a.torchMemory), 0
	if e.Status != 0 || e.asked != unasked {
		return
	}
	for name, value := range a.usage.Metrics() { // a search reads only curves
		if d := a.sweep.definition; a.reported[name] == "" && (name == d.Metric || slices.Contains(d.Others, name)) {
			a.outbox.addPoints(a.counters.Step, []report.Metric{{Name: name, Value: value}})
			a.scored = a.scored || name == d.Metric
		}
	}
}
