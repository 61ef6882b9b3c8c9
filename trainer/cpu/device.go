// Package cpu runs the ops on all cores, with fused kernels.
//
// Results do not depend on the number of threads: work is cut into tasks by its shape alone, and
// sums across tasks are added in the tasks' order.
package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
	"ablate/trainer/reference"
)

const panel = kernels.Panel

// Device is the processor.
type Device struct {
	reference.Device // tensors are plain slices here too
	set              *kernels.Set
	team             *team
	heap             heap
	bases            map[ops.Transform]basis
	shared           arena // scratch that lasts for one pass of one op
}

// Open starts a device on that many threads, the caller's included.
func Open(set *kernels.Set, threads int) *Device {
	return &Device{set: set, team: newTeam(set, threads), bases: map[ops.Transform]basis{}}
}

func (d *Device) Name() string { return "cpu/" + d.set.Name }

func (d *Device) Alloc(shape ops.Shape) ops.Tensor {
	return ops.Tensor{Shape: shape, Data: d.heap.take(shape.Size())}
}

func (d *Device) Close() error {
	d.team.dismiss()
	return nil
}

func (d *Device) Bind(op ops.Op, call ops.Call) ops.Kernel {
	kernel := d.bind(op, call)
	withScratch := func(pass func()) func() {
		return func() {
			d.shared.reset()
			pass()
		}
	}
	return ops.Kernel{Forward: withScratch(kernel.Forward), Backward: withScratch(kernel.Backward)}
}

func (d *Device) bind(op ops.Op, call ops.Call) ops.Kernel {
	switch op := op.(type) {
	case ops.Down:
		if suitsTiles(call.Out.C, call.In[:1], call.InGrad) {
			return d.wideDown(call)
		}
		return d.thinDown(call)
	case ops.Conv:
		if suitsTiles(call.Out.C, call.In[2:], call.InGrad[2:]) {
			return d.wideConv(call, whole(call.Out), whole(call.OutGrad))
		}
		return d.thinLayer(convTaps, call)
	case ops.TConv:
		if call.Out.Interleaved {
			return d.wideTConv(op, call)
		}
		return d.thinTConv(op, call)
	case ops.Mix:
		return d.mix(call)
	case ops.Rearrange:
		return d.rearrange(op, call)
	case ops.Stretch:
		return d.stretch(call)
	case ops.Analyse:
		return d.analyse(op.Transform, call)
	case ops.Synthesise:
		return d.synthesise(op.Transform, call)
	case ops.Magnitude:
		return d.magnitude(call)
	case ops.Phase:
		return d.angles(call)
	case ops.Modulate:
		return d.modulate(op, call)
	case ops.Convolve:
		return d.convolve(op, call)
	case ops.Blend:
		return d.blend(call)
	case ops.Wrap, ops.Round:
		return d.inSpans(op, call)
	case ops.Sum:
		return d.sum(op.Weights, call)
	case ops.MeanSquare:
		return d.meanSquare(call)
	case ops.MeanError:
		return d.meanError(call)
	case ops.SoftDTW:
		return d.softDTW(op, call)
	case ops.Adam:
		return d.adam(call)
	}
	return d.Device.Bind(op, call) // the rest take too little of a step to need more
}

// inSpans runs a pointwise op of one input on all threads, each using the reference's code on a span of the values.
func (d *Device) inSpans(op ops.Op, c ops.Call) ops.Kernel {
	span := func(from, to int) ops.Kernel {
		part := func(t ops.Tensor) ops.Tensor {
			if !t.Exists() {
				return t
			}
			return t.View(from, ops.Vector(to-from))
		}
		return d.Device.Bind(op, ops.Call{
			In: []ops.Tensor{part(c.In[0])}, Out: part(c.Out), OutGrad: part(c.OutGrad), InGrad: []ops.Tensor{part(c.InGrad[0])},
		})
	}
	return ops.Kernel{
		Forward:  d.pass(c.Out.Size(), func(from, to int, _ *arena) { span(from, to).Forward() }),
		Backward: d.pass(c.Out.Size(), func(from, to int, _ *arena) { span(from, to).Backward() }),
	}
}
