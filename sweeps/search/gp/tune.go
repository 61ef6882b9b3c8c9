package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// tune finds the likeliest kernel, given a normal prior on each of its settings.
// It climbs by the gradient's signs alone (Rprop), which needs few steps and cannot diverge.
func tune(points [][]float64, values []float64, nominal []bool) kernel {
	centres := []float64{jointSetting: 0, noiseSetting: math.Log(0.06), separateSetting: math.Log(0.3), sharpnessSetting: math.Log(5)}
	widths := []float64{jointSetting: 1, noiseSetting: 1.2, separateSetting: 1, sharpnessSetting: 1}
	for range nominal { // distances grow with the number of axes, so length scales should too (Hvarfner et al. 2024)
		centres, widths = append(centres, -math.Log(0.2*float64(len(nominal))), 0, 0), append(widths, 1.5, 1.3, 1)
	}
	l := newLikelihood(points, values, nominal)
	settings, steps, signs := slices.Clone(centres), slices.Repeat([]float64{0.5}, len(centres)), make([]float64, len(centres))
	for round := range 10 {
		for i, slope := range l.gradient(newKernel(nominal, settings)) {
			sign := math.Copysign(1, slope-(settings[i]-centres[i])/(widths[i]*widths[i]))
			if sign == signs[i] {
				steps[i] = min(1.2*steps[i], 1)
			} else if round > 0 {
				steps[i] /= 2
			}
			settings[i], signs[i] = settings[i]+sign*steps[i], sign
		}
	}
	return *newKernel(nominal, settings)
}

// likelihood is that of some values, as a function of the kernel. It has an entry for each pair of points, row by row below
// the diagonal, and works on one axis of all pairs at a time.
type likelihood struct {
	values          []float64
	distances, near [][]float64 // by axis: apart, and the correlation of its own kernel
	joint, slope    []float64   // from matern
	entries         []float64
}

func newLikelihood(points [][]float64, values []float64, nominal []bool) *likelihood {
	column := func() []float64 { return make([]float64, len(points)*(len(points)-1)/2) }
	l := &likelihood{values: values, joint: column(), slope: column(), entries: column()}
	for axis, unordered := range nominal {
		distances := column()[:0]
		for i, a := range points {
			for _, b := range points[:i] {
				distances = append(distances, apart(unordered, a[axis], b[axis]))
			}
		}
		l.distances, l.near = append(l.distances, distances), append(l.near, column())
	}
	return l
}

// factor is that of the points' covariance, with the noise.
func (l *likelihood) factor(k *kernel) (factor cholesky) {
	clear(l.joint)
	clear(l.entries)
	for axis, distances := range l.distances {
		near, sharpness := l.near[axis], k.sharpness[axis]
		for pair, d := range distances {
			near[pair] = 1 / (1 + sharpness*d)
		}
		floats.AddScaled(l.joint, k.relevance[axis], distances)
		floats.AddScaled(l.entries, k.separate[axis], near)
	}
	for pair, total := range l.joint {
		l.joint[pair], l.slope[pair] = matern(total)
		l.entries[pair] += constant + k.joint*l.joint[pair]
	}
	for i := range l.values {
		factor = factor.extend(append(make([]float64, 0, i+1), l.entries[i*(i-1)/2:][:i]...), k.variance()+k.noise)
	}
	return factor
}

// gradient is that of the log likelihood, by the kernel's settings. With covariance K and w = K⁻¹ × values,
// the derivative by θ is the sum over all entries of (w × wᵀ − K⁻¹) ∘ ∂K/∂θ ÷ 2.
func (l *likelihood) gradient(k *kernel) []float64 {
	factor := l.factor(k)
	w, columns := factor.solveTransposed(factor.solve(slices.Clone(l.values))), factor.inverseColumns()
	weights, diagonal := l.entries[:0], 0.0
	for i, column := range columns {
		for j := range i { // an entry off the diagonal is there twice
			weights = append(weights, w[i]*w[j]-floats.Dot(column, columns[j][i-j:]))
		}
		diagonal += (w[i]*w[i] - floats.Dot(column, column)) / 2
	}
	gradient := make([]float64, shared)
	gradient[jointSetting], gradient[noiseSetting] = k.joint*(diagonal+floats.Dot(weights, l.joint)), k.noise*diagonal
	floats.Mul(l.slope, weights)
	for axis, near := range l.near {
		sum, squares := 0.0, 0.0
		for pair, weight := range weights {
			sum, squares = sum+weight*near[pair], squares+weight*near[pair]*near[pair]
		}
		separate, sharpness := k.separate[axis]*(diagonal+sum), k.separate[axis]*(squares-sum)
		gradient = append(gradient, k.joint*k.relevance[axis]*floats.Dot(l.slope, l.distances[axis])+separate, separate, sharpness)
		gradient[separateSetting] += separate
		gradient[sharpnessSetting] += sharpness
	}
	return gradient
}
