package reference

import (
	"math/cmplx"

	"github.com/mjibson/go-dsp/fft"
	"gonum.org/v1/gonum/mat"

	"ablate/trainer/ops"
)

// frameTransform is a matrix from a frame's samples to one column of the spectrum's planes, and its transpose.
func frameTransform(t ops.Transform) (forward, transposed func([]float64) []float64) {
	if t.Cosine {
		basis := mat.NewDense(t.Bins, t.Frame(), nil)
		basis.Apply(func(bin, n int, _ float64) float64 { return t.DCT(bin, n) }, basis)
		times := func(m mat.Matrix) func([]float64) []float64 {
			return func(x []float64) []float64 {
				var y mat.VecDense
				y.MulVec(m, mat.NewVecDense(len(x), x))
				return y.RawVector().Data
			}
		}
		return times(basis), times(basis.T())
	}
	forward = func(frame []float64) []float64 {
		column := make([]float64, 2*t.Bins)
		for bin, z := range fft.FFTReal(frame)[:t.Bins] {
			column[bin], column[t.Bins+bin] = real(z), imag(z)
		}
		column[t.Bins] = 0 // rounding must not choose between +π and -π
		return column
	}
	transposed = func(column []float64) []float64 {
		bins, frame := make([]complex128, t.Frame()), make([]float64, t.Frame())
		for bin := range t.Bins {
			bins[bin] = complex(column[bin], column[t.Bins+bin])
		}
		for n, z := range fft.IFFT(bins) {
			frame[n] = real(z) * float64(t.Frame())
		}
		return frame
	}
	return forward, transposed
}

// shortTime gives the linear map from a span of samples to the spectrum, and its transpose.
func shortTime(t ops.Transform, window []float64, binWeight func(bin int) float64) (
	toSpectrum func(spectrum ops.Tensor, span []float64), toSpan func(spectrum ops.Tensor) []float64,
) {
	forward, transposed := frameTransform(t)
	toSpectrum = func(spectrum ops.Tensor, span []float64) {
		samples := make([]float64, t.Frame())
		for frame := range t.Frames {
			for n := range samples {
				samples[n] = window[n] * span[frame*t.Hop+n]
			}
			for row, v := range forward(samples) {
				spectrum.Data[row*t.Frames+frame] = float32(v * binWeight(row%t.Bins))
			}
		}
	}
	toSpan = func(spectrum ops.Tensor) []float64 {
		span, column := make([]float64, t.Span()+t.Samples), make([]float64, spectrum.C*t.Bins)
		for frame := range t.Frames {
			for row := range column {
				column[row] = float64(spectrum.Data[row*t.Frames+frame]) * binWeight(row%t.Bins)
			}
			for n, v := range transposed(column) {
				span[frame*t.Hop+n] += window[n] * v
			}
		}
		return span
	}
	return toSpectrum, toSpan
}

func analyse(t ops.Transform, c ops.Call) ops.Kernel {
	toSpectrum, toSpan := shortTime(t, t.Window(), func(int) float64 { return 1 })
	return ops.Kernel{
		Forward: func() {
			span := make([]float64, t.Span())
			for i := range span {
				span[i] = float64(c.In[0].Data[t.Source(i)])
			}
			toSpectrum(c.Out, span)
		},
		Backward: func() {
			sound := make([]float64, t.Samples)
			for i, g := range toSpan(c.OutGrad)[:t.Span()] {
				sound[t.Source(i)] += g
			}
			store(c.InGrad[0], sound)
		},
	}
}

func synthesise(t ops.Transform, c ops.Call) ops.Kernel {
	toSpectrum, toSpan := shortTime(t, t.SynthesisWindow(), t.BinWeight)
	gain := t.Gain()
	return ops.Kernel{
		Forward: func() {
			sound := toSpan(c.In[0])[t.Lead():]
			set(c.Out, func(i int) float64 { return gain[i] * sound[i] })
		},
		Backward: func() {
			span := make([]float64, t.Span()+t.Samples)
			for i, g := range c.OutGrad.Data {
				span[t.Lead()+i] = gain[i] * float64(g)
			}
			toSpectrum(c.InGrad[0], span)
		},
	}
}

func bin(spectrum ops.Tensor, i int) complex128 {
	return complex(float64(spectrum.Data[i]), float64(spectrum.Data[spectrum.H*spectrum.W+i]))
}

func setBins(spectrum ops.Tensor, value func(i int) complex128) {
	area := spectrum.H * spectrum.W
	for i := range area {
		z := value(i)
		spectrum.Data[i], spectrum.Data[area+i] = float32(real(z)), float32(imag(z))
	}
}

// angle is cmplx.Phase with every zero taken as positive.
func angle(z complex128) float64 { return cmplx.Phase(z + 0) }

// polar is an op from a complex spectrum to a plane. The gradient at a bin is slope times the plane's.
func polar(c ops.Call, value func(complex128) float64, slope func(complex128) complex128) ops.Kernel {
	return ops.Kernel{
		Forward: func() { set(c.Out, func(i int) float64 { return value(bin(c.In[0], i)) }) },
		Backward: func() {
			setBins(c.InGrad[0], func(i int) complex128 {
				if z := bin(c.In[0], i); z != 0 {
					return slope(z) * complex(float64(c.OutGrad.Data[i]), 0)
				}
				return 0
			})
		},
	}
}

func magnitude(c ops.Call) ops.Kernel {
	return polar(c, cmplx.Abs, func(z complex128) complex128 { return z / complex(cmplx.Abs(z), 0) })
}

func phase(c ops.Call) ops.Kernel {
	return polar(c, angle, func(z complex128) complex128 { return 1i / cmplx.Conj(z) })
}

func modulate(op ops.Modulate, c ops.Call) ops.Kernel {
	last := len(c.In) - 1
	marked := func(i int) (r, theta float64) {
		z := bin(c.In[0], i)
		r, theta = cmplx.Abs(z), angle(z)
		if op.Magnitude {
			r += float64(c.In[1].Data[i])
		}
		if op.Phase {
			theta += float64(c.In[last].Data[i])
		}
		return r, theta
	}
	// along is the gradient's component in the direction of d.
	along := func(i int, d complex128) float64 { return real(bin(c.OutGrad, i) * cmplx.Conj(d)) }
	return ops.Kernel{
		Forward: func() {
			setBins(c.Out, func(i int) complex128 { return cmplx.Rect(marked(i)) - bin(c.In[0], i) })
		},
		Backward: func() {
			if op.Magnitude {
				set(c.InGrad[1], func(i int) float64 {
					_, theta := marked(i)
					return along(i, cmplx.Rect(1, theta))
				})
			}
			if op.Phase {
				set(c.InGrad[last], func(i int) float64 { return along(i, 1i*cmplx.Rect(marked(i))) })
			}
		},
	}
}
