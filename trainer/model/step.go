package model

import (
	"errors"
	"fmt"
	"math"

	"ablate/trainer/graph"
	"ablate/trainer/ops"
)

// optimiser is Adam's state, and the kernels that apply a batch's gradient.
type optimiser struct {
	gradients, mean, square, schedule ops.Tensor
	// A batch's samples run one after another, so that memory does not grow with it.
	beginBatch, addToBatch, update func()
}

// The prefixes of the names of Adam's moments.
const meanPrefix, squarePrefix = "adam.mean.", "adam.square."

// adam makes the optimiser when it is first needed: a model that only runs forward has none.
func (m *Model) adam() *optimiser {
	if m.optimiser != nil {
		return m.optimiser
	}
	alloc := func() ops.Tensor { return m.device.Alloc(m.weights.Shape) }
	bind := func(op ops.Op, out ops.Tensor, in ...ops.Tensor) func() {
		return m.device.Bind(op, ops.Call{In: in, Out: out, InGrad: make([]ops.Tensor, len(in))}).Forward
	}
	o := &optimiser{gradients: alloc(), mean: alloc(), square: alloc(), schedule: m.device.Alloc(ops.Vector(2))}
	batch := o.gradients
	o.beginBatch = func() {}
	if m.design.Batch > 1 {
		batch = alloc()
		share := 1 / float32(m.design.Batch)
		o.beginBatch = bind(ops.Sum{Weights: []float32{share}}, batch, o.gradients)
		o.addToBatch = bind(ops.Sum{Weights: []float32{1, share}}, batch, batch, o.gradients)
	}
	o.update = bind(ops.Adam{}, m.weights, batch, o.mean, o.square, o.schedule)
	m.optimiser = o
	return o
}

// Step learns from a batch, and returns its mean losses before the update. Steps count from 1.
func (m *Model) Step(batch []Sample, step int) (Losses, error) {
	if len(batch) != m.design.Batch {
		return Losses{}, fmt.Errorf("got %d samples for a batch of %d", len(batch), m.design.Batch)
	}
	o, share := m.adam(), 1/float64(len(batch))
	m.device.Write(o.schedule, []float32{
		float32(m.design.LR / (1 - math.Pow(ops.Beta1, float64(step)))),
		float32(1 / math.Sqrt(1-math.Pow(ops.Beta2, float64(step)))),
	})
	var mean Losses
	for i, s := range batch {
		weights := graph.Weights{Values: m.weights, Gradients: o.gradients}
		r, p, err := m.runSample("train", s, weights, func(route) []graph.Value { return nil })
		if err != nil {
			return Losses{}, err
		}
		if i == 0 {
			o.beginBatch()
		} else {
			o.addToBatch()
		}
		if i == len(batch)-1 {
			o.update() // before the losses are read, so that a GPU is waited for once
		}
		losses := m.losses(p, r)
		mean.Total += share * losses.Total
		mean.Image += share * losses.Image
		mean.Spectrogram += share * losses.Spectrogram
		mean.Waveform += share * losses.Waveform
	}
	return mean, m.device.Err()
}

// Gradients returns a copy of the gradient by every parameter, for the last sample that Step took.
func (m *Model) Gradients() []Tensor { return m.read(m.adam().gradients, "") }

// Moments returns a copy of Adam's state: two tensors for each parameter, with names that start with "adam.".
func (m *Model) Moments() []Tensor {
	return append(m.read(m.adam().mean, meanPrefix), m.read(m.adam().square, squarePrefix)...)
}

// SetMoments restores what Moments returned.
func (m *Model) SetMoments(tensors []Tensor) error {
	return errors.Join(m.write(m.adam().mean, meanPrefix, tensors), m.write(m.adam().square, squarePrefix, tensors))
}
