package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"ablate/trainer/benchmark"
	"ablate/trainer/cuda"
	"ablate/trainer/params"
)

// profile prints where a step's time goes: by kernel, and then launch by launch along the graph's longest path.
func profile(c params.Config) error {
	return onGPU(atPrecision(c, func(d *cuda.Device) error {
		step, err := benchmark.Steps(context.Background(), c, d, 1, 200*time.Millisecond)
		if err != nil {
			return err
		}
		graph, timings, err := d.Profile(min(int(100*time.Millisecond/step)+1, 50))
		if err != nil {
			return err
		}
		type sum struct {
			launches      int
			all, critical float64 // µs
		}
		var total sum
		byKernel := map[string]*sum{}
		for _, t := range timings {
			byKernel[t.Kernel] = cmp.Or(byKernel[t.Kernel], new(sum))
			for _, s := range []*sum{byKernel[t.Kernel], &total} {
				s.launches++
				if s.all += microseconds(t.Time); t.Critical {
					s.critical += microseconds(t.Time)
				}
			}
		}
		const row = "%-32s %9d %9.0f %12.0f\n"
		fmt.Printf("%-32s %9s %9s %12s\n", "kernel", "launches", "µs alone", "longest path")
		for _, name := range slices.SortedFunc(maps.Keys(byKernel), func(a, b string) int { return cmp.Compare(byKernel[b].all, byKernel[a].all) }) {
			fmt.Printf(row, name, byKernel[name].launches, byKernel[name].all, byKernel[name].critical)
		}
		fmt.Printf(row, "all", total.launches, total.all, total.critical)
		fmt.Printf("\nThe step takes %d µs, and %d µs without its copies and Adam. Its longest path:\n", step.Microseconds(), graph.Microseconds())
		for _, t := range timings {
			if t.Critical {
				fmt.Printf("%-32s %9.1f µs  grid %v\n", t.Kernel, microseconds(t.Time), t.Grid)
			}
		}
		return nil
	}))
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
