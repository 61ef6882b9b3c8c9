package cuda

import (
	"math/big"
	"slices"
	"time"

	"ablate/trainer/cuda/driver"
)

// Record makes a CUDA graph in which a kernel waits only for those that it shares memory with. Most kernels are too small to
// fill a GPU, so the filters' gradients and the sound's transforms then cost little beside the networks' chain.
func (d *Device) Record(run func()) (replay func()) {
	var launches []*launch
	d.recording = &launches
	run()
	d.recording, d.recorded = nil, launches
	graph := d.context.Graph(order(launches))
	return func() { d.context.Replay(graph) }
}

// order leaves out each wait that others imply.
func order(launches []*launch) []driver.Node {
	nodes, ancestors := make([]driver.Node, len(launches)), make([]big.Int, len(launches))
	for i, l := range launches {
		nodes[i].Launch = &l.Launch
		for earlier, other := range slices.Backward(launches[:i]) {
			if ancestors[i].Bit(earlier) == 0 && l.conflicts(other) {
				nodes[i].After = append(nodes[i].After, earlier)
				ancestors[i].Or(&ancestors[i], &ancestors[earlier]).SetBit(&ancestors[i], earlier, 1)
			}
		}
	}
	return nodes
}

func (l *launch) conflicts(other *launch) bool {
	for _, a := range l.touches {
		for _, b := range other.touches {
			if (a.written || b.written) && max(a.start, b.start) < min(a.end, b.end) {
				return true
			}
		}
	}
	return false
}

// Timing is how long one launch of a graph takes when it has the GPU to itself.
type Timing struct {
	Kernel   string
	Grid     [3]uint32
	Time     time.Duration
	Critical bool // it is on the graph's longest path
}

// Profile times each launch of the last graph that was recorded, as the mean of some repeats. The graph must have run.
func (d *Device) Profile(repeats int) ([]Timing, error) {
	timings, nodes := make([]Timing, len(d.recorded)), order(d.recorded)
	finish := make([]time.Duration, len(nodes))
	latest := func(among []int) int {
		return slices.MaxFunc(among, func(a, b int) int { return int(finish[a] - finish[b]) })
	}
	for i, l := range d.recorded {
		d.context.Wait()
		start := time.Now()
		d.start(slices.Repeat(only(l), repeats))
		d.context.Wait()
		timings[i] = Timing{Kernel: l.kernel, Grid: l.Grid, Time: time.Since(start) / time.Duration(repeats)}
		if finish[i] = timings[i].Time; len(nodes[i].After) > 0 {
			finish[i] += finish[latest(nodes[i].After)]
		}
	}
	for path := []int{slices.Index(finish, slices.Max(finish))}; len(path) > 0; path = nodes[latest(path)].After {
		timings[latest(path)].Critical = true
	}
	return timings, d.Err()
}
