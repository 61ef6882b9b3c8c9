package model

import (
	"cmp"

	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

// design is the whole model as graph values. Each program compiles the part that it needs.
type design struct {
	params.Config
	transform ops.Transform
	plane     ops.Shape

	parameters []parameter
	stored     int // values, with the gaps that align each parameter

	secret, cover, response, noise, wet graph.Value // inputs
	sent, spectrogramLoss, waveformLoss graph.Value
	dry, reverberant                    route
}

// route is what depends on the way from the sender to the receiver.
type route struct {
	received                  []graph.Value
	revealed, imageLoss, loss graph.Value
}

func newDesign(c params.Config) *design {
	d := &design{Config: c, transform: transformOf(c)}
	d.plane = ops.Planes(1, d.transform.Bins, d.transform.Frames)
	sound := ops.Vector(c.Samples())
	d.secret = graph.Input(ops.Planes(3, c.ImageSize, c.ImageSize))
	if c.Air() {
		d.overTheAir()
		return d
	}
	d.cover, d.response, d.noise, d.wet = graph.Input(sound), graph.Input(sound), graph.Input(sound), graph.Input(ops.Vector(1))

	spectrum := d.analyse(d.cover)
	var watermarks, stego []graph.Value
	for i, plane := range d.planes(spectrum) {
		watermark := embeddings[c.Embedding].hide(d, "hide"+netSuffixes[i], d.secret, plane)
		watermarks, stego = append(watermarks, watermark), append(stego, add(plane, watermark))
	}
	d.sent = d.send(d.cover, spectrum, watermarks)
	d.spectrogramLoss, d.waveformLoss = d.watermarkPower(watermarks), d.distortion()
	d.dry, d.reverberant = d.route(d.receive(stego, false)), d.route(d.receive(stego, true))
	return d
}

func (d *design) route(received []graph.Value) route {
	r := route{received: received, revealed: d.decode(received)}
	r.imageLoss = graph.Apply(ops.MeanError{}, r.revealed, d.secret)
	terms := ops.Sum{Weights: []float32{float32(d.Beta), float32(1 - d.Beta), float32(d.Lambda)}}
	r.loss = graph.Apply(terms, r.imageLoss, d.spectrogramLoss, d.waveformLoss)
	return r
}

func (d *design) watermarkPower(watermarks []graph.Value) graph.Value {
	power := graph.Apply(ops.MeanSquare{}, watermarks[0])
	if len(watermarks) == 1 {
		return power
	}
	shares := ops.Sum{Weights: []float32{float32(1 - d.Theta), float32(d.Theta)}}
	return graph.Apply(shares, power, graph.Apply(ops.MeanSquare{}, watermarks[1]))
}

func (d *design) distortion() graph.Value {
	if d.WaveformLoss == "l1" {
		return graph.Apply(ops.MeanError{}, d.sent, d.cover)
	}
	frame := min(cmp.Or(d.DTWFrame, d.Samples()), d.Samples())
	return graph.Apply(ops.SoftDTW{Frame: frame, Band: d.DTWBand}, d.sent, d.cover)
}

// Cost counts a model's parameters, and the multiply-accumulates of its networks for one picture.
func Cost(c params.Config) (parameters int, macs int64) {
	d := newDesign(c)
	for _, p := range d.parameters {
		parameters += p.value.Size()
	}
	graph.Walk(func(op ops.Op, in []ops.Shape) {
		if layer, ok := op.(ops.Layer); ok {
			macs += layer.MACs(in)
		}
	}, d.dry.loss)
	return parameters, macs
}
