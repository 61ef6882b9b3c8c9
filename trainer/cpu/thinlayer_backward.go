package cpu

import (
	"slices"

	"ablate/trainer/cpu/kernels"
)

// gradientPlane is which plane of a strip holds one phase of an output channel's gradient.
func (l *thinLayer) gradientPlane(out, phaseY, phaseX int) int {
	return (out*l.stride+phaseY)*l.stride + phaseX
}

// loadGradient fills a strip with the gradient before the LeakyReLU, one plane for each channel and phase.
func (l *thinLayer) loadGradient(strip, buffer []float32, top int) {
	out := l.call.Out
	for o := range l.outs {
		for y := -1; y <= stripRows; y++ {
			for phase := range l.stride {
				rows, written := strip[l.at(l.gradientPlane(o, phase, 0), y):], 0
				if outY := l.stride*(top+y) + phase; outY >= 0 && outY < out.H {
					at, row := out.Index(o, outY, 0), buffer
					if l.stride == 1 {
						row = rows
					}
					l.set.LeakyGradient(row[:out.W], l.call.OutGrad.Data[at:], out.Data[at:])
					written = out.W
					if l.stride > 1 {
						l.set.Unzip(row[:out.W], rows, l.stride, l.plane)
					}
				}
				for x := range l.stride {
					clear(rows[x*l.plane:][ceilDiv(written-x, l.stride):l.pitch])
				}
			}
		}
	}
}

func (l *thinLayer) backward() func() {
	flat, phases := stripRows*l.pitch, l.stride*l.stride
	// The same pairs lead from the filter to the gradient's strip in both directions.
	var reach kernels.Offsets
	for o := range l.outs {
		for tap := range 9 {
			ky, kx := tap/3, tap%3
			reach.Add(tap*l.ins*l.outs+o, l.at(l.gradientPlane(o, l.phase[ky], l.phase[kx]), l.shift[ky])+l.shift[kx])
		}
	}
	dots := &kernels.Dots{Rows: l.ins, N: flat, ARow: l.plane, CRow: l.outs, Columns: reach}
	ones := slices.Repeat(one, flat)
	images := l.imageGradients(reach)
	strips := ceilDiv(l.height, stripRows)
	bands := min(strips, 32)

	return func() {
		filters, biases := l.newParts(l.call.InGrad[0].Data, bands), l.newParts(l.call.InGrad[1].Data, bands)
		l.run(work{bands, func(band int, scratch *arena) {
			dFilter, dBias := filters.zeroed(band), biases.zeroed(band)
			x, dz := l.newStrip(l.ins, scratch), l.newStrip(l.outs*phases, scratch)
			buffer := scratch.take(max(l.stride, l.ins) * l.width)
			for strip := strips * band / bands; strip < strips*(band+1)/bands; strip++ {
				top := strip * stripRows
				l.loadInput(x, top, 0)
				l.loadGradient(dz, buffer, top)
				l.set.Dots(dots, dFilter, x[l.at(0, 0):], dz)
				for plane := range l.outs * phases {
					dBias[plane/phases] += l.set.Dot(ones, dz[l.at(plane, 0):])
				}
				for _, write := range images {
					write(dz, buffer, top)
				}
			}
		}})
		l.run(filters.sum(), biases.sum())
	}
}

// imageGradients has a function for each image that wants a gradient, which writes one strip of it.
func (l *thinLayer) imageGradients(reach kernels.Offsets) (writers []func(dz, buffer []float32, top int)) {
	filter := l.call.In[0].Data
	for i, m := range l.call.In[2:] {
		rows, dx := filter, l.call.InGrad[2+i]
		filter = filter[m.C*l.outs:]
		if !dx.Exists() {
			continue
		}
		direct := m.W == l.width // else the product's rows are longer than the image's
		p := kernels.Product{Rows: m.C, Columns: l.width, ARow: l.outs, CRow: l.width, Terms: reach}
		if direct {
			p.CRow = m.H * m.W
		}
		product := l.set.Product(p)
		writers = append(writers, func(dz, buffer []float32, top int) {
			for y := top; y < min(m.H, top+stripRows); y++ {
				if direct {
					product(dx.Data[y*m.W:], rows, dz[(y-top)*l.pitch:], nil)
					continue
				}
				product(buffer, rows, dz[(y-top)*l.pitch:], nil)
				for c := range m.C {
					copy(dx.Data[m.Index(c, y, 0):][:m.W], buffer[c*l.width:])
				}
			}
		})
	}
	return writers
}
