package cpu

import (
	"slices"

	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// taps is a 3×3 layer along one side: tap k takes input position i to output position stride·(i + shift[k]) + phase[k].
type taps struct {
	stride       int
	phase, shift [3]int
}

var convTaps = taps{stride: 1, shift: [3]int{1, 0, -1}}

// thinLayer is a convolution, plain or transposed, of planes. With few channels the vectors run along the
// rows. The outputs of one phase form an image of the input's size, and each such image is a plain convolution.
//
// Work goes by strips: a few rows of every channel, copied with a border of zeros, so that a tap is a constant offset.
type thinLayer struct {
	*Device
	taps
	call          ops.Call
	ins, outs     int
	height, width int // of one phase of the output; width is rounded up to panels
	pitch, plane  int // in a strip
}

const stripRows = 8

func (d *Device) thinLayer(t taps, c ops.Call) ops.Kernel {
	l := &thinLayer{Device: d, taps: t, call: c, ins: c.In[0].H, outs: c.In[0].W}
	l.height, l.width = ceilDiv(c.Out.H, t.stride), ops.Aligned(ceilDiv(c.Out.W, t.stride))
	l.pitch = l.width + panel
	l.plane = (stripRows + 2) * l.pitch
	return ops.Kernel{Forward: l.forward(), Backward: l.backward()}
}

func (d *Device) thinTConv(op ops.TConv, c ops.Call) ops.Kernel {
	t := taps{stride: op.Stride}
	for k := range 3 {
		t.phase[k], t.shift[k] = k%op.Stride, k/op.Stride
	}
	x, dx := c.In[2], c.InGrad[2]
	if !x.Interleaved {
		return d.thinLayer(t, c)
	}
	planes, area := ops.Planes(x.C, x.H, x.W), x.H*x.W
	c.In, c.InGrad = []ops.Tensor{c.In[0], c.In[1], d.Alloc(planes)}, slices.Clone(c.InGrad)
	if dx.Exists() {
		c.InGrad[2] = d.Alloc(planes)
	}
	layer := d.thinLayer(t, c)
	const run = 64 // pixels; an image's sides are multiples of 8
	return ops.Kernel{
		Forward: func() {
			d.run(work{area / run, func(i int, _ *arena) {
				d.set.Transpose(c.In[2].Data[i*run:], x.Data[i*run*x.C:], run, x.C, area, x.C)
			}})
			layer.Forward()
		},
		Backward: func() {
			layer.Backward()
			d.run(work{area / run, func(i int, _ *arena) {
				d.set.Transpose(dx.Data[i*run*x.C:], c.InGrad[2].Data[i*run:], x.C, run, x.C, area)
			}})
		},
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// newStrip has room for that many planes, with a panel of zeros at each end.
func (l *thinLayer) newStrip(planes int, scratch *arena) []float32 {
	strip := scratch.take(planes*l.plane + 2*panel)
	clear(strip[:panel])
	clear(strip[len(strip)-panel:])
	return strip
}

// at is the place in a strip of the first pixel of row y, which may be -1 or stripRows.
func (l *thinLayer) at(plane, y int) int { return panel + plane*l.plane + (y+1)*l.pitch }

// loadInput copies the rows from top-margin to top+stripRows+margin.
func (l *thinLayer) loadInput(strip []float32, top, margin int) {
	plane := 0
	for _, m := range l.call.In[2:] {
		for c := range m.C {
			for y := -margin; y < stripRows+margin; y++ {
				row := strip[l.at(plane, y):][:l.pitch]
				if top+y >= 0 && top+y < m.H {
					row = row[copy(row, m.Data[m.Index(c, top+y, 0):][:m.W]):]
				}
				clear(row)
			}
			plane++
		}
	}
}

func (l *thinLayer) forward() func() {
	out, filter, bias := l.call.Out, l.call.In[0].Data, l.call.In[1].Data
	phases := make([]kernels.Multiply, l.stride*l.stride)
	for phase := range phases {
		p := kernels.Product{Rows: l.outs, Columns: l.width, ARow: 1, CRow: l.width, Start: kernels.FromRowBias, Leaky: true}
		if l.stride == 1 {
			p.CRow = out.H * out.W
		}
		for in := range l.ins {
			for tap := range 9 {
				if ky, kx := tap/3, tap%3; l.phase[ky]*l.stride+l.phase[kx] == phase {
					p.Terms.Add((tap*l.ins+in)*l.outs, l.at(in, -l.shift[ky])-l.shift[kx])
				}
			}
		}
		phases[phase] = l.set.Product(p)
	}
	return func() {
		l.run(work{ceilDiv(l.height, stripRows), func(task int, scratch *arena) {
			top, strip, rows := task*stripRows, l.newStrip(l.ins, scratch), scratch.take(l.stride*l.outs*l.width)
			l.loadInput(strip, top, 1)
			for y := l.stride * top; y < min(out.H, l.stride*(top+stripRows)); y++ {
				from := strip[(y/l.stride-top)*l.pitch:]
				if l.stride == 1 {
					phases[0](out.Data[y*out.W:], filter, from, bias)
					continue
				}
				for x := range l.stride {
					phases[y%l.stride*l.stride+x](rows[x*l.outs*l.width:], filter, from, bias)
				}
				for o := range l.outs {
					l.set.Zip(out.Data[out.Index(o, y, 0):][:out.W], rows[o*l.width:], l.stride, l.outs*l.width)
				}
			}
		}})
	}
}
