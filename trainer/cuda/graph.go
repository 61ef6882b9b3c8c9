package cuda

import (
	"math/big"
	"slices"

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
