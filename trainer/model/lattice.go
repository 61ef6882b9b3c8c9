package model

import (
	"ablate/trainer/graph"
	"ablate/trainer/ops"
)

// The lattice embedding takes the cover out of the receiver's way. Each coefficient moves to the nearest
// value whose remainder, in steps of Quantum, is the hiding network's output there. It moves by at most
// half a step however loud the cover is, and the remainder alone reaches the revealing network.

// margin keeps the output clear of ±½, where a little noise would wrap it round to the other end.
var margin = ops.Round{Step: 0x1p-20, Limit: 0.45}

func (d *design) hideOnLattice(net string, secret, cover graph.Value) graph.Value {
	fold := d.fold()
	outputs := d.plane.Size() / (fold.Shape.H * fold.Shape.W)
	message := toPlane(graph.Apply(margin, d.unet(net, graph.Apply(fold, secret), outputs)), d.plane)
	quantum := float32(d.Quantum)
	return graph.Apply(ops.Wrap{Period: quantum}, graph.Apply(ops.Sum{Weights: []float32{quantum, -1}}, message, cover))
}

func (d *design) revealFromLattice(net string, plane graph.Value) graph.Value {
	fold, quantum := d.fold(), float32(d.Quantum)
	message := graph.Apply(ops.Sum{Weights: []float32{1 / quantum}}, graph.Apply(ops.Wrap{Period: quantum}, plane))
	return graph.Apply(fold.Inverse(d.secret.Shape), d.unet(net, toTiles(message, fold.Shape.W), fold.Shape.C))
}

// fold makes each 2×2 square of a picture one pixel of 12 channels, so that the networks can trade detail
// for colour. The smallest picture is as small as a U-Net takes, and stays as it is.
func (d *design) fold() ops.Rearrange {
	const smallest = ops.Pool * ops.Pool
	s, n := d.ImageSize, min(2, d.ImageSize/smallest)
	side := s / n
	// Channel (dy, dx, colour): colour and y then make one axis in both tensors.
	return ops.Rearrange{Shape: ops.Planes(3*n*n, side, side), Axes: [4]ops.Axis{
		{Size: 3 * side, From: n * s, To: side}, {Size: n, From: s, To: 3 * n * side * side}, {Size: n, From: 1, To: 3 * side * side}, {Size: side, From: n, To: 1},
	}}
}
