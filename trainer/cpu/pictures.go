package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

func (d *Device) mix(c ops.Call) ops.Kernel {
	const run = 1024 // pixels; a plane's sides are multiples of 32
	matrix, x := c.In[0], c.In[1]
	area := x.H * x.W
	times := func(p kernels.Product) func(dst, src ops.Tensor) work {
		p.Columns, p.CRow = run, area
		product := d.set.Product(p)
		return func(dst, src ops.Tensor) work {
			return work{area / run, func(i int, _ *arena) { product(dst.Data[i*run:], matrix.Data, src.Data[i*run:], nil) }}
		}
	}
	forward := times(kernels.Product{Rows: c.Out.C, ARow: x.C, Terms: kernels.Steps(x.C, 1, area)})
	transposed := times(kernels.Product{Rows: x.C, ARow: 1, Terms: kernels.Steps(c.Out.C, x.C, area)})
	return ops.Kernel{
		Forward: func() { d.run(forward(c.Out, x)) },
		Backward: func() {
			d.run(transposed(c.InGrad[1], c.OutGrad), work{len(c.InGrad[0].Data), func(i int, _ *arena) {
				c.InGrad[0].Data[i] = d.set.Dot(c.OutGrad.Channel(i/x.C).Data, x.Channel(i%x.C).Data)
			}})
		},
	}
}

func (d *Device) rearrange(op ops.Rearrange, c ops.Call) ops.Kernel {
	return ops.Kernel{
		Forward: func() { d.run(move(op.Axes, c.Out.Data, c.In[0].Data)) },
		Backward: func() {
			dx := c.InGrad[0].Data
			if len(dx) > c.Out.Size() {
				d.run(spans(len(dx), func(from, to int, _ *arena) { clear(dx[from:to]) }))
			}
			d.run(move(op.Inverse(c.In[0].Shape).Axes, dx, c.OutGrad.Data))
		},
	}
}

func move(axes [4]ops.Axis, dst, src []float32) work {
	const run = 16 // turns of the two outer loops
	turns, inner := axes[0].Size*axes[1].Size, axes[3]
	return work{ceilDiv(turns, run), func(task int, _ *arena) {
		for turn := task * run; turn < min(turns, (task+1)*run); turn++ {
			i, j := turn/axes[1].Size, turn%axes[1].Size
			for k := range axes[2].Size {
				from, to := src[i*axes[0].From+j*axes[1].From+k*axes[2].From:], dst[i*axes[0].To+j*axes[1].To+k*axes[2].To:]
				if inner.From == 1 && inner.To == 1 {
					copy(to[:inner.Size], from)
					continue
				}
				for n := range inner.Size {
					to[n*inner.To] = from[n*inner.From]
				}
			}
		}
	}}
}

// stretch blends two rows of the input first, and then widens the result if it must.
func (d *Device) stretch(c ops.Call) ops.Kernel {
	const run = 16 // rows
	x, out := c.In[0], c.Out
	type column struct {
		left, right int
		share       float32
	}
	columns := make([]column, out.W)
	for i := range columns {
		columns[i].left, columns[i].right, columns[i].share = ops.Between(i, out.W, x.W)
	}
	return ops.Kernel{Forward: func() {
		d.run(work{ceilDiv(out.H, run), func(task int, scratch *arena) {
			blended := scratch.take(x.W)
			for y := task * run; y < min(out.H, (task+1)*run); y++ {
				top, bottom, share := ops.Between(y, out.H, x.H)
				d.set.Combine(blended, 1-share, x.Data[top*x.W:], share, x.Data[bottom*x.W:])
				row := out.Data[y*out.W:][:out.W]
				if out.W == x.W {
					copy(row, blended)
					continue
				}
				for i, c := range columns {
					row[i] = (1-c.share)*blended[c.left] + c.share*blended[c.right]
				}
			}
		}})
	}}
}
