package model

import (
	"ablate/trainer/graph"
	"ablate/trainer/ops"
	"ablate/trainer/params"
)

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
