package slots

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func cpus(slots, cores int) *Pool {
	return NewPool(slices.Repeat([]Slot{{Device: "cpu"}}, slots), cores)
}

func start(t *testing.T, p *Pool, sweep string, gpus int, elastic bool) *Reservation {
	reservation, err := p.Take(t.Context(), sweep, Need{GPUs: gpus})
	if err == nil {
		reservation.Start(elastic)
	}
	return reservation
}

func TestTrainersUseEveryCoreAndNoMore(t *testing.T) {
	for cores := 1; cores <= 12; cores++ {
		for slots := 1; slots <= cores; slots++ {
			p := cpus(slots, cores)
			var reservations []*Reservation
			for i := range slots {
				reservations = append(reservations, start(t, p, "a", 0, i%3 != 1))
				threads := 0
				for _, reservation := range reservations {
					threads += reservation.Threads(0)
				}
				if threads != cores {
					t.Errorf("%d trials in %d slots have %d threads on %d cores", i+1, slots, threads, cores)
				}
			}
		}
	}
}

func TestCoresAreLeftForTrialsToCome(t *testing.T) {
	reservation := start(t, cpus(8, 8), "a", 0, true)
	if got := []int{reservation.Threads(0), reservation.Threads(1), reservation.Threads(100)}; !slices.Equal(got, []int{8, 4, 1}) {
		t.Errorf("threads: %v", got)
	}
}

func TestShortTrialsKeepTheirSlotBesideLongOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := cpus(2, 2)
		start(t, p, "long", 0, false)
		short := start(t, p, "short", 0, false)
		second := make(chan *Reservation, 1)
		go func() { second <- start(t, p, "long", 0, false) }()
		for range 20 {
			time.Sleep(time.Second)
			short.Release()
			time.Sleep(turnWait / 5)
			if len(second) > 0 {
				t.Fatal("the long sweep took both slots")
			}
			short = start(t, p, "short", 0, false)
		}
		short.Release()
		<-second
	})
}

func TestSeveralGPUsAreDistinctAndWaitedFor(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "4, GPU-abc,-1,7")
	if p := OfMachine(5, DeclaredGPUs(t.Context())); p.Capacity(Need{GPUs: 0}) != 5 || p.Capacity(Need{GPUs: 2}) != 2 || p.Capacity(Need{GPUs: 3}) != 0 || cpus(2, 2).Capacity(Need{GPUs: 1}) != 0 {
		t.Errorf("capacities on %v are wrong", p.all)
	}
	p := NewPool(DeclaredGPUs(t.Context()), 2)
	synctest.Test(t, func(t *testing.T) {
		single := start(t, p, "single", 1, false)
		both := make(chan *Reservation)
		go func() { both <- start(t, p, "both", 2, false) }()
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := p.Take(ctx, "single", Need{GPUs: 1}); err == nil {
			t.Error("a trial on one GPU got past the one that waits for two")
		}
		single.Release()
		if got := (<-both).Slots; len(got) != 2 || !slices.Contains(got, Slot{"cuda:0", "4", ""}) || !slices.Contains(got, Slot{"cuda:1", "GPU-abc", "GPU-abc"}) {
			t.Errorf("reserved %v", got)
		}
	})
}

func TestASlotIsRetiredOnlyWhileItsGPUHasAnotherTrial(t *testing.T) {
	p := NewPool([]Slot{OnGPU(0, "a", ""), OnGPU(1, "b", ""), OnGPU(0, "a", "")}, 2)
	on := map[string][]*Reservation{}
	for range 3 {
		reservation := start(t, p, "s", 0, true)
		on[reservation.Slots[0].GPU] = append(on[reservation.Slots[0].GPU], reservation)
	}
	if on["b"][0].Retire() || !on["a"][0].Retire() || on["a"][1].Retire() {
		t.Error("the wrong slots were retired")
	}
	for _, reservation := range slices.Concat(on["a"], on["b"]) {
		reservation.Release()
	}
	if p.Capacity(Need{GPUs: 1}) != 2 || p.Capacity(Need{GPUs: 2}) != 1 {
		t.Errorf("%v are left", p.all)
	}
}

func TestOnlyASweepThatCouldUseASlotIsItsRival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gpu := Slot{Device: "cuda:0", GPU: "0"}
		p := NewPool([]Slot{gpu}, 4)
		p.counted = false
		onGPU, _ := p.Take(t.Context(), "a", Need{GPUs: 1, CPUs: 1})
		onCPU, _ := p.Take(t.Context(), "a", Need{NoGPU: true, CPUs: 1})
		go start(t, p, "a", 1, false)
		go start(t, p, "b", 1, false)
		synctest.Wait()
		if rivals := onCPU.Rivals(); rivals != nil {
			t.Errorf("%v wait for a GPU, not for a core", rivals)
		}
		onCPU.Release()
		if rivals := onGPU.Rivals(); !slices.Equal(rivals, []string{"b"}) {
			t.Errorf("the GPU's rivals are %v", rivals)
		}
	})
}
