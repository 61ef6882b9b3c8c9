package kernels

import (
	"math"

	"ablate/trainer/ops"
)

// In this file the first slice sets the length, and an output may be one of the inputs. Assembly takes
// the whole panels, if there is any, and plain Go the rest.

func wholePanels(x []float32, assembled bool) int {
	if !assembled {
		return 0
	}
	return len(x) &^ (Panel - 1)
}

// Combine is dst = a·x + b·y.
func (s *Set) Combine(dst []float32, a float32, x []float32, b float32, y []float32) {
	n := wholePanels(dst, s.combine != nil)
	if n > 0 {
		s.combine(&dst[0], need(x, n), need(y, n), n, a, b)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = a*x[i] + b*y[i]
	}
}

// Scale is dst = a·x.
func (s *Set) Scale(dst []float32, a float32, x []float32) { s.Combine(dst, a, x, 0, x) }

// Add is dst += x.
func (s *Set) Add(dst, x []float32) { s.Combine(dst, 1, dst, 1, x) }

// Leaky applies the LeakyReLU.
func (s *Set) Leaky(dst, x []float32) {
	n := wholePanels(dst, s.leaky != nil)
	if n > 0 {
		s.leaky(&dst[0], need(x, n), n, ops.Slope)
	}
	plainLeaky(dst[n:], x[n:])
}

func plainLeaky(dst, x []float32) {
	for i := range dst {
		dst[i] = max(x[i], ops.Slope*x[i])
	}
}

// LeakyGradient takes the gradient by a LeakyReLU's output y back to its input.
func (s *Set) LeakyGradient(dst, gradient, y []float32) {
	n := wholePanels(dst, s.leakyGradient != nil)
	if n > 0 {
		s.leakyGradient(&dst[0], need(gradient, n), need(y, n), n, ops.Slope)
	}
	for i := n; i < len(dst); i++ {
		slope := float32(ops.Slope)
		if y[i] > 0 {
			slope = 1
		}
		dst[i] = slope * gradient[i]
	}
}

// Sign is size times the sign of x − y.
func (s *Set) Sign(dst, x, y []float32, size float32) {
	n := wholePanels(dst, s.sign != nil)
	if n > 0 {
		s.sign(&dst[0], need(x, n), need(y, n), n, size, -size)
	}
	for i := n; i < len(dst); i++ {
		switch {
		case x[i] > y[i]:
			dst[i] = size
		case x[i] < y[i]:
			dst[i] = -size
		default:
			dst[i] = 0
		}
	}
}

// Complex is a row of complex numbers.
type Complex struct{ Re, Im []float32 }

func (z Complex) modulus(i int) float32 { return sqrt(z.Re[i]*z.Re[i] + z.Im[i]*z.Im[i]) }

func (z Complex) direction(i int, atZero float32) (re, im float32) {
	size := z.modulus(i)
	if size == 0 {
		return atZero, 0
	}
	return z.Re[i] / size, z.Im[i] / size
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// Modulus is |z|.
func (s *Set) Modulus(dst []float32, z Complex) {
	n := wholePanels(dst, s.modulus != nil)
	if n > 0 {
		s.modulus(&dst[0], need(z.Re, n), need(z.Im, n), n)
	}
	for i := n; i < len(dst); i++ {
		dst[i] = z.modulus(i)
	}
}

// Along is length · z/|z|, or length · atZero where z is 0.
func (s *Set) Along(dst Complex, length []float32, z Complex, atZero float32) {
	n := wholePanels(dst.Re, s.along != nil)
	if n > 0 {
		s.along(&dst.Re[0], need(dst.Im, n), need(length, n), need(z.Re, n), need(z.Im, n), n, atZero)
	}
	for i := n; i < len(dst.Re); i++ {
		re, im := z.direction(i, atZero)
		dst.Re[i], dst.Im[i] = length[i]*re, length[i]*im
	}
}

// Project is the component of x in the direction of z, which is that of 1 where z is 0.
func (s *Set) Project(dst []float32, x, z Complex) {
	n := wholePanels(dst, s.project != nil)
	if n > 0 {
		s.project(&dst[0], need(x.Re, n), need(x.Im, n), need(z.Re, n), need(z.Im, n), n)
	}
	for i := n; i < len(dst); i++ {
		re, im := z.direction(i, 1)
		dst[i] = x.Re[i]*re + x.Im[i]*im
	}
}

// Adam updates the moments and the weights. rate and unbias are the two numbers of ops.Adam.
func (s *Set) Adam(weights, gradient, mean, square []float32, rate, unbias float32) {
	const gain1, gain2 = 1 - ops.Beta1, 1 - ops.Beta2
	n := wholePanels(weights, s.adam != nil)
	if n > 0 {
		s.adam(&weights[0], need(gradient, n), need(mean, n), need(square, n), n, gain1, gain2, ops.Epsilon, rate, unbias)
	}
	for i := n; i < len(weights); i++ {
		mean[i] += gain1 * (gradient[i] - mean[i])
		square[i] += gain2 * (gradient[i]*gradient[i] - square[i])
		weights[i] -= rate * mean[i] / (sqrt(square[i])*unbias + ops.Epsilon)
	}
}

// Affinities is dst[i·width + d] = exp(−(x[i] − y[i+d])²) over x. len(x) is a multiple of 4, and width of 8.
func (s *Set) Affinities(dst, x, y []float64, width int) {
	if s.affinities != nil {
		s.affinities(need(dst, len(x)*width), &x[0], need(y, len(x)-1+width), len(x)/4, 8*width)
		return
	}
	for i, centre := range x {
		for d, v := range y[i:][:width] {
			dst[i*width+d] = math.Exp(-(centre - v) * (centre - v))
		}
	}
}
