package model

import (
	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

func transformOf(c params.Config) ops.Transform {
	t := ops.Transform{Samples: c.Samples(), Hop: 132}
	t.Bins, t.Frames = c.Plane()
	switch {
	case c.Transform == "mdct":
		t.Cosine, t.Lapped, t.Hop = true, true, t.Bins
	case c.Transform == "stdct":
		t.Cosine, t.Hop = true, 130
	case c.Container == "large":
		t.Hop = 66
	}
	return t
}

// carriers are the planes of the spectrum that hold a watermark.
func (d *design) carriers() ops.Modulate {
	return ops.Modulate{Magnitude: d.Carrier != "phase", Phase: d.Carrier != "magnitude"}
}

func (d *design) analyse(sound graph.Value) graph.Value {
	return graph.Apply(ops.Analyse{Transform: d.transform}, sound)
}

// planes picks the carriers out of a spectrum, magnitude first.
func (d *design) planes(spectrum graph.Value) (planes []graph.Value) {
	if d.transform.Cosine {
		return []graph.Value{spectrum}
	}
	if d.carriers().Magnitude {
		planes = append(planes, graph.Apply(ops.Magnitude{}, spectrum))
	}
	if d.carriers().Phase {
		planes = append(planes, graph.Apply(ops.Phase{}, spectrum))
	}
	return planes
}

// send is the cover with watermarks on its carriers. Only the change is synthesised: the transforms are
// linear, and a faint watermark is then not lost in the cover's rounding.
func (d *design) send(cover, spectrum graph.Value, watermarks []graph.Value) graph.Value {
	change := watermarks[0]
	if !d.transform.Cosine {
		change = graph.Apply(d.carriers(), append([]graph.Value{spectrum}, watermarks...)...)
	}
	return add(cover, graph.Apply(ops.Synthesise{Transform: d.transform}, change))
}

// netSuffixes tell the first carrier's networks from the second's.
var netSuffixes = [...]string{"", "_phase"}

// decode reveals a picture from each carrier, and joins them if there are two.
func (d *design) decode(planes []graph.Value) graph.Value {
	pictures := make([]graph.Value, len(planes))
	for i, plane := range planes {
		pictures[i] = embeddings[d.Embedding].reveal(d, "reveal"+netSuffixes[i], plane)
	}
	if len(pictures) == 1 {
		return pictures[0]
	}
	weight := d.weight(parameter{name: "join.weight", dims: []int{1, 2}, fanIn: 2}, ops.Vector(2))
	bias := d.weight(parameter{name: "join.bias", dims: []int{1}, fanIn: 2}, ops.Vector(1))
	return graph.Apply(ops.Join{}, weight, bias, pictures[0], pictures[1])
}

func add(a, b graph.Value) graph.Value { return graph.Apply(ops.Sum{Weights: []float32{1, 1}}, a, b) }
