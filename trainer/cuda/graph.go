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

// order makes each launch wait for the earlier ones that it conflicts with, unless it already does so through another.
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

// Profile times the last graph that was recorded, and each of its launches, as the mean of some repeats. The graph must have run.
func (d *Device) Profile(repeats int) (whole time.Duration, timings []Timing, err error) {
	nodes := order(d.recorded)
	finish := make([]time.Duration, len(nodes))
	latest := func(among []int) int {
		return slices.MaxFunc(among, func(a, b int) int { return int(finish[a] - finish[b]) })
	}
	for i, l := range d.recorded {
		alone := d.time(order(slices.Repeat(only(l), repeats)), 1) / time.Duration(repeats) // a graph, since the host launches more slowly
		timings = append(timings, Timing{Kernel: l.kernel, Grid: l.Grid, Time: alone})
		if finish[i] = alone; len(nodes[i].After) > 0 {
			finish[i] += finish[latest(nodes[i].After)]
		}
	}
	for path := []int{slices.Index(finish, slices.Max(finish))}; len(path) > 0; path = nodes[latest(path)].After {
		timings[latest(path)].Critical = true
	}
	return d.time(nodes, repeats), timings, d.Err()
}

// time is the mean time from a graph's launch to its end. Its first launch, which uploads it, does not count.
func (d *Device) time(nodes []driver.Node, repeats int) time.Duration {
	graph := d.context.Graph(nodes)
	var start time.Time
	for i := range repeats + 1 {
		d.context.Replay(graph)
		if d.context.Wait(); i == 0 {
			start = time.Now()
		}
	}
	return time.Since(start) / time.Duration(repeats)
}
