package model

import (
	"slices"

	"ablate/trainer/graph"
	"ablate/trainer/ops"
)

// embedding is how a picture fills the container, and how it is read back. net names the U-Net to use.
type embedding struct {
	hide   func(d *design, net string, secret, cover graph.Value) (watermark graph.Value)
	reveal func(d *design, net string, plane graph.Value) (picture graph.Value)
}

var embeddings = map[string]embedding{
	"stretch": {
		hide: func(d *design, net string, secret, _ graph.Value) graph.Value {
			return d.unet(net, graph.Apply(ops.Stretch{H: d.plane.H, W: d.plane.W}, d.shuffle(secret)), 1)
		},
		reveal: func(d *design, net string, plane graph.Value) graph.Value {
			return d.unshuffle(d.unet(net, subsample(plane, 2*d.ImageSize), 1))
		},
	},
	"replicate": {
		hide: func(d *design, net string, secret, _ graph.Value) graph.Value {
			return d.replicate(net, secret, filled(ops.Planes(1, d.copies(), 1), 1))
		},
		reveal: func(d *design, net string, plane graph.Value) graph.Value {
			return d.merge(net, plane, filled(ops.Planes(1, 1, d.copies()), 1/float32(d.copies())))
		},
	},
	"w-replicate": {
		hide: (*design).spread,
		reveal: func(d *design, net string, plane graph.Value) graph.Value {
			return d.merge(net, plane, d.shares("merge", ops.Planes(1, 1, d.copies())))
		},
	},
	"ws-replicate": {
		hide: (*design).spread,
		reveal: func(d *design, net string, plane graph.Value) graph.Value {
			return d.unshuffle(d.unet(net, toTiles(plane, 2*d.ImageSize), 1))
		},
	},
	"multichannel": {
		hide: func(d *design, net string, secret, _ graph.Value) graph.Value {
			return toPlane(d.unet(net, secret, 4*d.copies()), d.plane)
		},
		reveal: func(d *design, net string, plane graph.Value) graph.Value {
			return d.unet(net, toTiles(plane, d.ImageSize), 3)
		},
	},
	"lattice": {hide: (*design).hideOnLattice, reveal: (*design).revealFromLattice},
}

// copies is how many pixel-shuffled pictures fit the container.
func (d *design) copies() int { return d.plane.Size() / (4 * d.ImageSize * d.ImageSize) }

func (d *design) replicate(net string, secret, scales graph.Value) graph.Value {
	return toPlane(graph.Apply(ops.Mix{}, scales, d.unet(net, d.shuffle(secret), 1)), d.plane)
}

func (d *design) spread(net string, secret, _ graph.Value) graph.Value {
	return d.replicate(net, secret, d.shares("spread", ops.Planes(1, d.copies(), 1)))
}

func (d *design) merge(net string, plane, scales graph.Value) graph.Value {
	return d.unshuffle(graph.Apply(ops.Mix{}, scales, toTiles(d.unet(net, plane, 1), 2*d.ImageSize)))
}

func filled(shape ops.Shape, value float32) graph.Value {
	return graph.Constant(shape, slices.Repeat([]float32{value}, shape.Size()))
}
