package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// kernel is the covariance of the function at two points. It is a sum of three parts: a constant; a Matérn 5/2 kernel,
// for what the axes do together; and one kernel for each axis alone, by which a trend along it carries over to distant points.
type kernel struct {
	nominal         []bool
	relevance       []float64 // by axis: 1 ÷ the square of its length scale in the Matérn kernel, and the weight of its own kernel
	joint, separate float64   // the variances of those two parts
	sharpness       float64   // 1 ÷ the square of the length scale of the axes' own kernels
	noise           float64
}

const constant = 1

func newKernel(nominal []bool, settings []float64) *kernel {
	rest := settings[len(nominal):]
	return &kernel{nominal, settings[:len(nominal)], rest[0], rest[1], rest[2], rest[3] + 1e-6}
}

func (k *kernel) variance() float64 {
	return constant + k.joint + k.separate*floats.Sum(k.relevance)
}

// apart is the squared distance of two values along an axis.
func (k *kernel) apart(axis int, a, b float64) float64 {
	if k.nominal[axis] && a != b {
		return 1
	}
	return (a - b) * (a - b)
}

func (k *kernel) between(a, b []float64) float64 {
	total, separate := 0.0, 0.0
	for axis := range a {
		d := k.apart(axis, a[axis], b[axis])
		total, separate = total+k.relevance[axis]*d, separate+k.relevance[axis]/(1+k.sharpness*d)
	}
	joint, _ := matern(total)
	return constant + k.joint*joint + k.separate*separate
}

// matern gives the correlation at a squared distance, and its derivative by that.
func matern(squared float64) (value, slope float64) {
	r := math.Sqrt(5 * squared)
	decay := math.Exp(-r)
	return (1 + r + r*r/3) * decay, -5.0 / 6 * (1 + r) * decay
}

// tune finds the likeliest kernel, given a log-normal prior on each of its settings.
// It climbs by the gradient's signs alone (Rprop), which needs few steps and cannot diverge.
func tune(points [][]float64, values []float64, nominal []bool) kernel {
	axes := len(nominal)
	// Distances grow with the number of axes, so length scales should too (Hvarfner et al. 2024).
	centres := append(slices.Repeat([]float64{-math.Log(0.2 * float64(axes))}, axes), math.Log(0.3), math.Log(0.3), math.Log(5), math.Log(0.03))
	widths := append(slices.Repeat([]float64{1.5}, axes), 1, 1, 1, 2)
	logs, steps, signs := slices.Clone(centres), slices.Repeat([]float64{0.5}, axes+4), make([]float64, axes+4)
	for round := 0; ; round++ {
		settings := make([]float64, len(logs))
		for i, log := range logs {
			settings[i] = math.Exp(log)
		}
		k := newKernel(nominal, settings)
		if round == 10 {
			return *k
		}
		for i, slope := range k.gradient(points, values) {
			sign := math.Copysign(1, slope-(logs[i]-centres[i])/(widths[i]*widths[i]))
			if sign == signs[i] {
				steps[i] = min(1.2*steps[i], 1)
			} else if round > 0 {
				steps[i] /= 2
			}
			logs[i], signs[i] = logs[i]+sign*steps[i], sign
		}
	}
}

// gradient is that of the values' log likelihood, by the logarithms of the kernel's settings, in their order.
// With covariance K and w = K⁻¹ × values, the derivative by θ is the sum over all entries of (w × wᵀ − K⁻¹) ∘ ∂K/∂θ ÷ 2.
func (k *kernel) gradient(points [][]float64, values []float64) []float64 {
	m := &Model{kernel: *k}
	for _, point := range points {
		m.add(point, k.noise)
	}
	w, columns := m.factor.solveTransposed(m.factor.solve(slices.Clone(values))), m.factor.inverseColumns()
	axes := len(k.nominal)
	gradient, distances := make([]float64, axes+4), make([]float64, axes)
	for i, a := range points {
		for j, b := range points[:i+1] {
			weight := w[i]*w[j] - floats.Dot(columns[i], columns[j][i-j:]) // an entry off the diagonal is there twice
			if i == j {
				weight /= 2
				gradient[axes+3] += weight * k.noise
			}
			total, separate, bend := 0.0, 0.0, 0.0
			for axis := range distances {
				distances[axis] = k.apart(axis, a[axis], b[axis])
				total += k.relevance[axis] * distances[axis]
			}
			joint, slope := matern(total)
			for axis, d := range distances {
				near := 1 / (1 + k.sharpness*d)
				own := k.separate * k.relevance[axis] * near
				separate, bend = separate+own, bend+own*(near-1)
				gradient[axis] += weight * (k.joint*slope*k.relevance[axis]*d + own)
			}
			gradient[axes] += weight * k.joint * joint
			gradient[axes+1] += weight * separate
			gradient[axes+2] += weight * bend
		}
	}
	return gradient
}
