package ops

import (
	"math"

	"github.com/mjibson/go-dsp/window"
)

// Transform is a short-time transform between a sound and its spectrum.
type Transform struct {
	// Cosine selects the STDCT, whose spectrum is one plane. The STFT's is two: real and imaginary.
	Cosine bool
	// Lapped, with Cosine, selects the MDCT. Its frames overlap by half and are orthonormal, so unlike
	// the others it carries any spectrum through the sound unchanged.
	Lapped                     bool
	Samples, Bins, Frames, Hop int
}

// Spectrum is the shape of an analysed sound.
func (t Transform) Spectrum() Shape {
	if t.Cosine {
		return Planes(1, t.Bins, t.Frames)
	}
	return Planes(2, t.Bins, t.Frames)
}

// Frame is the number of samples in a frame.
func (t Transform) Frame() int {
	switch {
	case t.Lapped:
		return 2 * t.Bins
	case t.Cosine:
		return t.Bins
	}
	return 2*t.Bins - 1
}

// Lead is how far before the sound the first frame starts.
func (t Transform) Lead() int {
	if t.Cosine {
		return 0
	}
	return t.Frame() / 2
}

// Span is the number of samples from the start of the first frame to the end of the last.
func (t Transform) Span() int { return (t.Frames-1)*t.Hop + t.Frame() }

// Source is the sample that analysis finds at position i of the span: the sound is reflected at its ends.
func (t Transform) Source(i int) int {
	i -= t.Lead()
	return min(max(i, -i), 2*(t.Samples-1)-i)
}

// Window weighs a frame before analysis: a sine for the MDCT, periodic Hamming for the STDCT, periodic Hann for the STFT.
func (t Transform) Window() []float64 {
	if t.Lapped {
		sine := make([]float64, t.Frame())
		for n := range sine {
			sine[n] = math.Sin(math.Pi * (float64(n) + 0.5) / float64(len(sine)))
		}
		return sine
	}
	if t.Cosine {
		return window.Hamming(t.Frame() + 1)[:t.Frame()]
	}
	return window.Hann(t.Frame() + 1)[:t.Frame()]
}

// SynthesisWindow weighs a frame before overlap-add.
func (t Transform) SynthesisWindow() []float64 {
	if t.Cosine && !t.Lapped {
		return window.Rectangular(t.Frame())
	}
	return t.Window()
}

// Gain is what each sample is multiplied by after overlap-add, to undo both windows. It is 0 where no frame reaches.
func (t Transform) Gain() []float64 {
	if t.Lapped {
		return window.Rectangular(t.Samples)
	}
	analysis, synthesis := t.Window(), t.SynthesisWindow()
	overlap := make([]float64, max(t.Span(), t.Lead()+t.Samples))
	for frame := range t.Frames {
		for n := range analysis {
			overlap[frame*t.Hop+n] += analysis[n] * synthesis[n]
		}
	}
	gain := overlap[t.Lead():][:t.Samples]
	for i, sum := range gain {
		if sum > 0 {
			gain[i] = 1 / sum
		}
	}
	return gain
}

// BinWeight turns the transpose of a frame's transform into its inverse. A Fourier bin above 0 stands for its mirror image too.
func (t Transform) BinWeight(bin int) float64 {
	if t.Cosine {
		return 1
	}
	return float64(min(bin+1, 2)) / float64(t.Frame())
}

// DCT is an entry of the orthonormal DCT-II matrix, or of the MDCT's.
func (t Transform) DCT(bin, n int) float64 {
	size := float64(t.Bins)
	if t.Lapped {
		return math.Sqrt(2/size) * math.Cos(math.Pi/size*(float64(n)+0.5+size/2)*(float64(bin)+0.5))
	}
	return math.Sqrt(float64(min(bin+1, 2))/size) * math.Cos(math.Pi*float64(bin)*(float64(n)+0.5)/size)
}

// Analyse takes a sound to its spectrum.
type Analyse struct{ Transform }

func (a Analyse) Output([]Shape) Shape { return a.Spectrum() }

// Synthesise takes a spectrum to a sound, by overlap-add.
type Synthesise struct{ Transform }

func (s Synthesise) Output([]Shape) Shape { return Vector(s.Samples) }

// Magnitude takes a complex spectrum to its moduli. At a zero bin the gradient is 0.
type Magnitude struct{}

func (Magnitude) Output(in []Shape) Shape { return Planes(1, in[0].H, in[0].W) }

// Phase takes a complex spectrum to its angles in (-π, π]. At a zero bin the angle and the gradient are 0.
type Phase struct{}

func (Phase) Output(in []Shape) Shape { return Planes(1, in[0].H, in[0].W) }

// Modulate gives the change in a complex spectrum when watermarks are added to its magnitude and phase.
// Inputs: the spectrum, which gets no gradient, then one watermark for each carrier that is set.
type Modulate struct{ Magnitude, Phase bool }

func (Modulate) Output(in []Shape) Shape { return in[0] }
