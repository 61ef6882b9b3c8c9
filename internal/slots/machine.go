package slots

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// memoryPerSlot is what a default slot should have to itself.
const memoryPerSlot = 1 << 30

// OfMachine makes a pool of n slots over this machine's cores and the given GPUs.
//
// For 0 it has a slot for each GPU or, with none, for each core, as far as the memory goes: trials that
// each have one thread get through a sweep sooner than fewer trials with more.
func OfMachine(n int, gpus []Slot) *Pool {
	cores := runtime.GOMAXPROCS(0) // heeds the affinity mask and a container's quota
	if n == 0 {
		n = len(gpus)
	}
	if n == 0 {
		n = int(max(1, min(int64(cores), memory()/memoryPerSlot)))
	}
	slots := make([]Slot, n)
	for i := range slots {
		slots[i].Device = "cpu"
		if len(gpus) > 0 {
			slots[i] = gpus[i%len(gpus)]
		}
	}
	return NewPool(slots, cores)
}

// OnGPU is a slot on the visible GPU of that index.
func OnGPU(index int, id string) Slot { return Slot{"cuda:" + strconv.Itoa(index), id} }

// DeclaredGPUs is for a worker that cannot reach the driver, though its commands may, as in their own containers.
// It reads CUDA_VISIBLE_DEVICES as CUDA does, up to the first entry that names no device.
// Without it, it asks nvidia-smi for UUIDs, since that program and CUDA number GPUs differently.
func DeclaredGPUs(ctx context.Context) (gpus []Slot) {
	list, set := os.LookupEnv("CUDA_VISIBLE_DEVICES")
	if !set {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		output, _ := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").Output()
		list = strings.ReplaceAll(string(output), "\n", ",")
	}
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		if _, err := strconv.ParseUint(entry, 10, 16); err != nil && !strings.HasPrefix(entry, "GPU-") && !strings.HasPrefix(entry, "MIG-") {
			break
		}
		gpus = append(gpus, OnGPU(len(gpus), entry))
	}
	return gpus
}
