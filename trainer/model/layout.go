package model

import (
	"ablate/trainer/graph"
	"ablate/trainer/ops"
)

// The shares of R, G and B in luma.
const lumaR, lumaG, lumaB = 0.299, 0.587, 0.114

// pixelShuffle takes [4, s, s] to [1, 2s, 2s]: each pixel's four values become a 2×2 square.
func pixelShuffle(s int) ops.Rearrange {
	return ops.Rearrange{Shape: ops.Planes(1, 2*s, 2*s), Axes: [4]ops.Axis{
		{Size: s, From: s, To: 4 * s}, {Size: 2, From: 2 * s * s, To: 2 * s}, {Size: 2, From: s * s, To: 1}, {Size: s, From: 1, To: 2},
	}}
}

// shuffle lays each pixel out as [[R, G], [B, x]], where x is its luma or 0.
func (d *design) shuffle(picture graph.Value) graph.Value {
	cells := []float32{
		1, 0, 0,
		0, 1, 0,
		0, 0, 1,
		0, 0, 0,
	}
	if d.Luma {
		copy(cells[9:], []float32{lumaR, lumaG, lumaB})
	}
	return graph.Apply(pixelShuffle(d.ImageSize), graph.Apply(ops.Mix{}, graph.Constant(ops.Planes(1, 4, 3), cells), picture))
}

// unshuffle undoes shuffle. With luma, each colour moves by half of what x and the colours' own luma differ.
func (d *design) unshuffle(flat graph.Value) graph.Value {
	colours := make([]float32, 3*4)
	for c := range 3 {
		if d.Luma {
			copy(colours[4*c:], []float32{-lumaR / 2, -lumaG / 2, -lumaB / 2, 0.5})
		}
		colours[4*c+c]++
	}
	s := d.ImageSize
	cells := graph.Apply(pixelShuffle(s).Inverse(ops.Planes(4, s, s)), flat)
	return graph.Apply(ops.Mix{}, graph.Constant(ops.Planes(1, 3, 4), colours), cells)
}

// tiling takes square tiles, in row-major order, to the plane that they cover.
func tiling(plane ops.Shape, side int) ops.Rearrange {
	columns := plane.W / side
	return ops.Rearrange{Shape: plane, Axes: [4]ops.Axis{
		{Size: plane.H / side, From: columns * side * side, To: side * plane.W},
		{Size: side, From: side, To: plane.W},
		{Size: columns, From: side * side, To: side},
		{Size: side, From: 1, To: 1},
	}}
}

func toPlane(tiles graph.Value, plane ops.Shape) graph.Value {
	if tiles.W == plane.W {
		return tiles.Reshape(plane)
	}
	return graph.Apply(tiling(plane, tiles.W), tiles)
}

func toTiles(plane graph.Value, side int) graph.Value {
	tiles := ops.Planes(plane.Size()/(side*side), side, side)
	if side == plane.W {
		return plane.Reshape(tiles)
	}
	return graph.Apply(tiling(plane.Shape, side).Inverse(tiles), plane)
}

// subsample keeps evenly spaced rows and columns, side of each.
func subsample(plane graph.Value, side int) graph.Value {
	return graph.Apply(ops.Rearrange{Shape: ops.Planes(1, side, side), Axes: [4]ops.Axis{
		{Size: 1}, {Size: side, From: plane.H / side * plane.W, To: side}, {Size: 1}, {Size: side, From: plane.W / side, To: 1},
	}}, plane)
}
