package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// kernel is the covariance of the function at two points. It is a sum of three parts: a constant; a Matérn 5/2 kernel,
// for what the axes do together; and one kernel for each axis alone, by which a trend along it carries over to distant points.
type kernel struct {
	nominal      []bool
	joint, noise float64   // the Matérn kernel's variance, and that of the values about the function
	relevance    []float64 // by axis: 1 ÷ the square of its length scale in the Matérn kernel
	separate     []float64 // the variance of its own kernel
	sharpness    []float64 // 1 ÷ the square of that kernel's length scale
}

const constant = 1

// A kernel's settings are logarithms. These come first, and then perAxis for each axis.
const (
	jointSetting = iota
	noiseSetting
	separateSetting  // a factor that all axes share
	sharpnessSetting // likewise
	shared
)

// An axis has its relevance, which also scales its own kernel, and its own factors of separate and sharpness.
const perAxis = 3

func newKernel(nominal []bool, settings []float64) *kernel {
	k := &kernel{nominal: nominal, joint: math.Exp(settings[jointSetting]), noise: math.Exp(settings[noiseSetting]) + 1e-6}
	for own := range slices.Chunk(settings[shared:], perAxis) {
		k.relevance = append(k.relevance, math.Exp(own[0]))
		k.separate = append(k.separate, math.Exp(own[0]+own[1]+settings[separateSetting]))
		k.sharpness = append(k.sharpness, math.Exp(own[2]+settings[sharpnessSetting]))
	}
	return k
}

func (k *kernel) variance() float64 { return constant + k.joint + floats.Sum(k.separate) }

// apart is the squared distance of two values along an axis.
func apart(nominal bool, a, b float64) float64 {
	if nominal && a != b {
		return 0.5
	}
	return (a - b) * (a - b)
}

func (k *kernel) between(a, b []float64) float64 {
	total, separate := 0.0, 0.0
	for axis := range a {
		d := apart(k.nominal[axis], a[axis], b[axis])
		total, separate = total+k.relevance[axis]*d, separate+k.separate[axis]/(1+k.sharpness[axis]*d)
	}
	joint, _ := matern(total)
	return constant + k.joint*joint + separate
}

// matern gives the correlation at a squared distance, and its derivative by that.
func matern(squared float64) (value, slope float64) {
	r := math.Sqrt(5 * squared)
	decay := math.Exp(-r)
	return (1 + r + r*r/3) * decay, -5.0 / 6 * (1 + r) * decay
}
