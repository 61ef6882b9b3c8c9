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
	cores, bytes := runtime.GOMAXPROCS(0), memory() // both heed a container's limits, and the first an affinity mask
	// SLURM need not enforce what it allocates.
	cores = int(min(int64(cores), allocated("SLURM_CPUS_ON_NODE")))
	bytes = min(bytes, allocated("SLURM_MEM_PER_NODE")<<20, allocated("SLURM_MEM_PER_CPU")<<20*int64(cores))
	counted := n > 0
	if n == 0 {
		n = len(gpus)
	}
	if n == 0 {
		n = int(max(1, min(int64(cores), bytes/memoryPerSlot)))
	}
	slots := make([]Slot, n)
	for i := range slots {
		slots[i].Device = "cpu"
		if len(gpus) > 0 {
			slots[i] = gpus[i%len(gpus)]
		}
	}
	p := NewPool(slots, cores)
	p.memory, p.counted = max(1, bytes), counted
	return p
}

// allocated reads a number of SLURM's. Without one, it is more than any machine has.
func allocated(variable string) int64 {
	if n, err := strconv.ParseUint(os.Getenv(variable), 10, 28); err == nil && n > 0 {
		return int64(n)
	}
	return 1 << 28
}

// OnGPU is a slot on the visible GPU of that index.
// uuid may be "". A part of a GPU has the UUID of the whole, and an id of its own.
func OnGPU(index int, id, uuid string) Slot {
	if strings.HasPrefix(id, "MIG-") || uuid == "" && strings.HasPrefix(id, "GPU-") {
		uuid = id
	}
	return Slot{"cuda:" + strconv.Itoa(index), id, uuid}
}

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
		gpus = append(gpus, OnGPU(len(gpus), entry, ""))
	}
	return gpus
}
