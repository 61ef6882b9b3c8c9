package slots

import (
	"context"
	"crypto/rand"
	"fmt"
	random "math/rand/v2"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const gib = 1 << 30

// machine has the default slots of so many cores and GPUs, and 64 GiB.
func machine(cores, gpus int) *Pool {
	p := cpus(cores, cores)
	if gpus > 0 {
		var slots []Slot
		for i := range gpus {
			slots = append(slots, OnGPU(i, fmt.Sprint(i), ""))
		}
		p = NewPool(slots, cores)
	}
	p.memory, p.counted = 64*gib, false
	return p
}

func TestTrialsArePackedByWhatTheyNeed(t *testing.T) {
	for _, c := range []struct {
		pool            *Pool
		need            Need
		trials, threads int
	}{
		{machine(16, 0), Need{CPUs: 5}, 3, 5},
		{machine(2, 0), Need{CPUs: 0.5}, 4, 1},
		{machine(16, 0), Need{Memory: 20 * gib}, 3, 1},
		{machine(16, 2), Need{Memory: 20 * gib}, 2, 8},
		{machine(16, 2), Need{GPUs: 1, Share: 0.25}, 8, 2},
		{machine(12, 1), Need{GPUs: 1, Share: 1.0 / 3}, 3, 4},
		{machine(2, 1), Need{GPUs: 1, Share: 0.1}, 10, 1},
		{machine(16, 2), Need{GPUs: 1, Share: 0.6}, 2, 4},
		{machine(16, 2), Need{GPUs: 1, Share: 0.25, CPUs: 4}, 4, 4},
		{machine(16, 3), Need{GPUs: 2, Share: 1}, 1, 10},
		{machine(16, 2), Need{NoGPU: true}, 16, 1},
		{cpus(2, 16), Need{CPUs: 1}, 2, 1},
	} {
		r, _ := c.pool.Take(t.Context(), "s", c.need)
		r.Start(c.need.CPUs > 0)
		if trials, threads := c.pool.Capacity(c.need), r.Threads(0); trials != c.trials || threads != c.threads {
			t.Errorf("%v: %d trials of %d threads, want %d of %d", c.need, trials, threads, c.trials, c.threads)
		}
	}
	const want = "a trial needs 8 core(s), 0.5 of a GPU, and this worker offers 4 core(s), 64 GiB of memory, no GPU"
	if err := machine(4, 0).Check(Need{CPUs: 8, GPUs: 1, Share: 0.5}); fmt.Sprint(err) != want {
		t.Error(err)
	}
}

func TestOnlyWhatALargeTrialWaitsForIsHeldBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, quarter := machine(16, 1), Need{CPUs: 1, GPUs: 1, Share: 0.25}
		granted := func(sweep string, need Need) bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := p.Take(ctx, sweep, need)
			return err == nil
		}
		small, _ := p.Take(t.Context(), "small", quarter)
		large := make(chan bool)
		go func() { _, err := p.Take(t.Context(), "large", Need{CPUs: 8, GPUs: 1, Share: 1}); large <- err == nil }()
		synctest.Wait()
		if granted("small", quarter) || granted("cores", Need{CPUs: 8, NoGPU: true}) || !granted("cores", Need{CPUs: 7, NoGPU: true}) {
			t.Error("the wrong trials got past")
		}
		small.Release()
		<-large
	})
}

func TestNothingIsOverbookedAndNoSweepStarves(t *testing.T) {
	needs := []Need{
		{}, {CPUs: 1, NoGPU: true}, {CPUs: 8}, {Memory: 60 * gib}, {Memory: 10 * gib, NoGPU: true},
		{GPUs: 1, Share: 0.25}, {GPUs: 1, Share: 0.7, CPUs: 1}, {GPUs: 2, Share: 1},
	}
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			p, draw := machine(8, 2), random.New(random.NewPCG(seed, 0))
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Minute)
			defer cancel()
			ran := make([]int, 3)
			for sweep := range ran {
				need := needs[draw.IntN(len(needs))]
				for range p.Capacity(need) {
					length := time.Duration(1000+draw.IntN(20000)) * time.Millisecond
					go func() {
						for r, err := p.Take(ctx, fmt.Sprint(sweep), need); err == nil; r, err = p.Take(ctx, fmt.Sprint(sweep), need) {
							r.Start(false)
							p.mu.Lock()
							ran[sweep]++
							if left := p.roomBeside(p.granted); min(left.cores, left.memory, left.gpus[p.gpus[0]], left.gpus[p.gpus[1]]) < 0 {
								t.Errorf("seed %d: overbooked: %+v", seed, left)
							}
							p.mu.Unlock()
							time.Sleep(length)
							r.Release()
						}
					}()
				}
			}
			time.Sleep(time.Hour)
			p.mu.Lock()
			defer p.mu.Unlock()
			if slices.Min(ran) < 10 {
				t.Errorf("seed %d: the sweeps ran %v trials", seed, ran)
			}
		})
	}
}

func TestWorkersOnOneMachineTakeDifferentGPUs(t *testing.T) {
	a, b := "GPU-"+rand.Text(), "GPU-"+rand.Text()
	first, second := OfMachine(0, []Slot{OnGPU(0, "0", a), OnGPU(1, "1", b)}), OfMachine(0, []Slot{OnGPU(0, a, a), OnGPU(1, b, b)})
	defer func() { _, _ = os.Remove(lockPath(first.gpus[0])), os.Remove(lockPath(first.gpus[1])) }()
	told := make(chan string, 1)
	first.Exclusive(nil)
	second.Exclusive(func(text string) { told <- text })
	one, other := start(t, first, "s", 1, false), start(t, second, "s", 1, false)
	if one.Slots[0].UUID != a || other.Slots[0].UUID != b {
		t.Fatalf("reserved %v and %v", one.Slots, other.Slots)
	}
	<-told
	third := make(chan *Reservation)
	go func() { third <- start(t, second, "s", 1, false) }()
	one.Release()
	if got := (<-third).Slots; got[0].UUID != a {
		t.Errorf("reserved %v", got)
	}
}

func TestSlurmsAllocationLimitsAWorker(t *testing.T) {
	t.Setenv("SLURM_CPUS_ON_NODE", "1")
	t.Setenv("SLURM_MEM_PER_CPU", "100")
	if p := OfMachine(0, nil); p.cores != 1 || p.memory != 100<<20 {
		t.Errorf("%d cores and %d bytes", p.cores, p.memory)
	}
}
