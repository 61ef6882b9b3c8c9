package model

import (
	"math"

	"ablate/trainer/graph"
	"ablate/trainer/ops"
)

// The lattice embedding takes the cover out of the receiver's way. Each coefficient moves to the nearest
// value whose remainder, in steps of Quantum, is the hiding network's output there. It moves by at most
// half a step however loud the cover is, and the remainder alone reaches the revealing network.

// latticeSide is that of the networks' images, the smallest that a U-Net takes. A larger picture is folded into channels.
const latticeSide = ops.Pool * ops.Pool

// margin keeps the output clear of ±½, where a little noise would wrap it round to the other end.
var margin = ops.Round{Step: 0x1p-20, Limit: 0.45}

func (d *design) hideOnLattice(net string, secret, cover graph.Value) graph.Value {
	centred := add(secret, filled(secret.Shape, -0.5))
	level, _ := d.leveller()
	channels := graph.Apply(ops.Mix{}, level, graph.Apply(d.foldTo(latticeSide), centred))
	message := toPlane(graph.Apply(margin, d.unet(net, channels, d.plane.Size()/(latticeSide*latticeSide))), d.plane)
	quantum := float32(d.Quantum)
	return graph.Apply(ops.Wrap{Period: quantum}, graph.Apply(ops.Sum{Weights: []float32{quantum, -1}}, message, cover))
}

func (d *design) revealFromLattice(net string, plane graph.Value) graph.Value {
	fold, quantum := d.foldTo(latticeSide), float32(d.Quantum)
	message := graph.Apply(ops.Sum{Weights: []float32{1 / quantum}}, graph.Apply(ops.Wrap{Period: quantum}, plane))
	_, restore := d.leveller()
	channels := graph.Apply(ops.Mix{}, restore, d.unet(net, toTiles(message, latticeSide), fold.Shape.C))
	return add(graph.Apply(fold.Inverse(d.secret.Shape), channels), filled(d.secret.Shape, 0.5))
}

// foldTo makes each n×n square of a picture one pixel, with the channels (y, x, colour).
func (d *design) foldTo(side int) ops.Rearrange {
	s, n, area := d.ImageSize, d.ImageSize/side, side*side
	return ops.Rearrange{Shape: ops.Planes(3*n*n, side, side), Axes: [4]ops.Axis{
		{Size: 3 * side, From: n * s, To: side}, // colour and row
		{Size: n, From: s, To: 3 * n * area}, {Size: n, From: 1, To: 3 * area}, {Size: side, From: n, To: 1},
	}}
}

// leveller is a change of basis for the folded channels, and its inverse: cosines along y, x and colour,
// each amplified by about as much as it is weak in photographs. It loses nothing. Without it, gradient
// descent takes far longer to learn fine detail than brightness.
func (d *design) leveller() (level, restore graph.Value) {
	n := d.ImageSize / latticeSide
	size, space, colour := 3*n*n, ops.Transform{Bins: n}, ops.Transform{Bins: 3}
	forward, back := make([]float32, size*size), make([]float32, size*size)
	for k := range size {
		v, u, hue := k/3/n, k/3%n, k%3
		gain := (0.7 + 4*float64(u+v)) / float64(n) * math.Sqrt(float64(1+4*hue))
		for c := range size {
			entry := space.DCT(v, c/3/n) * space.DCT(u, c/3%n) * colour.DCT(hue, c%3)
			forward[k*size+c], back[c*size+k] = float32(entry*gain), float32(entry/gain)
		}
	}
	return graph.Constant(ops.Planes(1, size, size), forward), graph.Constant(ops.Planes(1, size, size), back)
}
