package kernels

import "ablate/trainer/ops"

// Plane is a convolution and LeakyReLU from one plane to a square of Side pixels of many channels. A Product does
// the same, but with only nine terms spends a third of its time between blocks. The output is [panel, pixel, Panel].
type Plane struct {
	Channels    int
	Side, Pitch int // the rows of the plane and of the output are both Pitch pixels apart
	Panel       int // from one panel of the output to the next
}

// Suits reports whether there is a kernel for p.
func (s *Set) Suits(p *Plane) bool { return s.plane != nil && p.Channels%(2*Panel) == 0 }

func (p *Plane) output(y []float32, c int) *float32 {
	return need(y[c/Panel*p.Panel:], p.Panel+((p.Side-1)*p.Pitch+p.Side)*Panel)
}

func (p *Plane) input(x []float32) *float32 { return need(x, (p.Side+1)*p.Pitch+p.Side+2) }

// Plane writes y. The filter is [9, Channels].
func (s *Set) Plane(p *Plane, y, x, filter, bias []float32) {
	for c := 0; c < p.Channels; c += 2 * Panel {
		s.plane(p.output(y, c), p.input(x), need(filter[c:], 8*p.Channels+2*Panel), need(bias[c:], 2*Panel),
			p.Side, 4*p.Pitch, 4*p.Panel, 4*p.Channels, ops.Slope)
	}
}

// PlaneBackward takes dy back through the LeakyReLU, in place, and adds to the gradients of the filter and the bias.
func (s *Set) PlaneBackward(p *Plane, dy, y, x, dFilter, dBias []float32) {
	for c := 0; c < p.Channels; c += 2 * Panel {
		s.planeBackward(p.output(dy, c), p.output(y, c), p.input(x), need(dFilter[c:], 8*p.Channels+2*Panel), need(dBias[c:], 2*Panel),
			p.Side, 4*p.Pitch, 4*p.Panel, 4*p.Channels, ops.Slope)
	}
}
