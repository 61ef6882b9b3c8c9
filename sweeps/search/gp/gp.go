// Package gp is regression by a Gaussian process, on points of the unit cube.
package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Model predicts a function from noisy values of it, which should be of the order of 1.
type Model struct {
	kernel
	points   [][]float64
	factor   cholesky  // of the points' covariance, with the noise
	whitened []float64 // factor⁻¹ × the values
	weights  []float64 // covariance⁻¹ × the values
	scratch  []float64
}

// Fit tunes the kernel on the first tuned of the points, which is the costly part, and then takes in all.
// Along a nominal axis, values are the same or different, and have no order.
func Fit(points [][]float64, values []float64, nominal []bool, tuned int) *Model {
	tuned = min(tuned, len(points))
	m := &Model{kernel: tune(points[:tuned], values[:tuned], nominal)}
	for _, point := range points {
		m.add(point, m.noise)
	}
	m.whitened = m.factor.solve(slices.Clone(values))
	m.weights = m.factor.solveTransposed(slices.Clone(m.whitened))
	return m
}

func (m *Model) add(point []float64, noise float64) {
	m.factor = m.factor.extend(slices.Clone(m.covariances(point, len(m.points))), m.variance()+noise)
	m.points = append(m.points, point)
}

// covariances are those of a point with the model's first n. The next call overwrites them.
func (m *Model) covariances(point []float64, n int) []float64 {
	m.scratch = m.scratch[:0]
	for _, other := range m.points[:n] {
		m.scratch = append(m.scratch, m.between(point, other))
	}
	return m.scratch
}

// Mean is the value expected at a point.
func (m *Model) Mean(point []float64) float64 {
	return floats.Dot(m.covariances(point, len(m.weights)), m.weights)
}

// Predict gives the mean and the standard deviation of the function at a point, without the noise.
func (m *Model) Predict(point []float64) (mean, deviation float64) {
	v := m.factor.solve(m.covariances(point, len(m.points)))
	return floats.Dot(v[:len(m.whitened)], m.whitened), math.Sqrt(max(m.variance()-floats.Dot(v, v), 1e-12))
}

// Noise is the standard deviation of the values about the function.
func (m *Model) Noise() float64 { return math.Sqrt(m.noise) }

// Believe takes the function to have its expected value at a point. No mean changes, but the doubt around it shrinks.
func (m *Model) Believe(point []float64) { m.add(point, 1e-4) }

// Errors are by how much each value differs from what the other values predict for it.
func (m *Model) Errors() []float64 {
	errors := slices.Clone(m.weights)
	for i, column := range m.factor[:len(errors)].inverseColumns() {
		errors[i] /= floats.Dot(column, column)
	}
	return errors
}

// cholesky is the rows of a lower triangular L, where L × Lᵀ is a covariance matrix. Unlike mat.Cholesky, it grows without a copy.
type cholesky [][]float64

// extend adds a variable, given its covariances with the others, which it overwrites.
func (l cholesky) extend(covariances []float64, variance float64) cholesky {
	row := l.solve(covariances)
	return append(l, append(row, math.Sqrt(max(variance-floats.Dot(row, row), 1e-10))))
}

// solve turns v into L⁻¹ × v.
func (l cholesky) solve(v []float64) []float64 {
	for i, row := range l {
		v[i] = (v[i] - floats.Dot(row[:i], v[:i])) / row[i]
	}
	return v
}

// solveTransposed turns v into L⁻ᵀ × v.
func (l cholesky) solveTransposed(v []float64) []float64 {
	for i, row := range slices.Backward(l) {
		v[i] /= row[i]
		floats.AddScaled(v[:i], -v[i], row[:i])
	}
	return v
}

// inverseColumns gives each column of L⁻¹, from the diagonal down.
func (l cholesky) inverseColumns() [][]float64 {
	columns := make([][]float64, len(l))
	for j := range l {
		column := make([]float64, len(l)-j)
		column[0] = 1 / l[j][j]
		for i := j + 1; i < len(l); i++ {
			column[i-j] = -floats.Dot(l[i][j:i], column[:i-j]) / l[i][i]
		}
		columns[j] = column
	}
	return columns
}
