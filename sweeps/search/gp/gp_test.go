package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

var nominal = []bool{false, false, true}

func truth(x []float64) float64 { return math.Sin(5*x[0]) + x[2] }

func sample(n int) (points [][]float64, values []float64) {
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	for range n {
		x := []float64{rng.Float64(), rng.Float64(), float64(rng.IntN(3)) / 2}
		points, values = append(points, x), append(values, truth(x)+0.05*rng.NormFloat64())
	}
	return points, values
}

func TestGradientIsThatOfTheLikelihood(t *testing.T) {
	points, values := sample(15)
	settings := []float64{-0.4, -3, -1.2, 1.4, 0.7, 0.2, -0.3, -0.7, -0.5, 0.4, 0, 0.3, 0.1}
	likelihood := func(i int, step float64) float64 {
		changed := slices.Clone(settings)
		changed[i] += step
		k, covariance := newKernel(nominal, changed), mat.NewSymDense(len(points), nil)
		for i := range points {
			for j := range i {
				covariance.SetSym(i, j, k.between(points[i], points[j]))
			}
			covariance.SetSym(i, i, k.variance()+k.noise)
		}
		var weights mat.VecDense
		y := mat.NewVecDense(len(values), values)
		if err := weights.SolveVec(covariance, y); err != nil {
			t.Fatal(err)
		}
		return -(mat.Dot(y, &weights) + math.Log(mat.Det(covariance))) / 2
	}
	for i, got := range newLikelihood(points, values, nominal).gradient(newKernel(nominal, settings)) {
		if want := (likelihood(i, 1e-5) - likelihood(i, -1e-5)) / 2e-5; math.Abs(got-want) > 1e-4 {
			t.Errorf("setting %d: got %g, want %g", i, got, want)
		}
	}
}

func TestFit(t *testing.T) {
	points, values := sample(60)
	m := Fit(points, values, nominal, 50)
	others, _ := sample(100)
	for _, x := range others {
		if mean, deviation := m.Predict(x); math.Abs(mean-truth(x)) > min(0.2, 5*deviation) || math.Abs(mean-m.Mean(x)) > 1e-9 {
			t.Errorf("at %v: %g ± %g, want %g", x, mean, deviation, truth(x))
		}
	}
	if without := Fit(points[:59], values[:59], nominal, 50); math.Abs(m.Errors()[59]-values[59]+without.Mean(points[59])) > 1e-9 {
		t.Errorf("the error of leaving one out is %g", m.Errors()[59])
	}
	far := []float64{2, 2, 0}
	before, wide := m.Predict(far)
	m.Believe(far)
	if after, narrow := m.Predict(far); math.Abs(after-before) > 1e-9 || narrow > wide/10 {
		t.Errorf("believing turned %g ± %g into %g ± %g", before, wide, after, narrow)
	}
}
