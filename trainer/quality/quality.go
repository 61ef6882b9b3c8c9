// Package quality measures how near a revealed picture is to its secret, and a sent sound to its cover.
// Pictures are [3,S,S], in 0..1 but not clamped.
package quality

import "math"

// Ceiling is the PSNR or SNR, in dB, of a perfect copy. It keeps means finite, and is beyond float32's precision.
const Ceiling = 200

// PSNR is in dB, for a peak of 1.
func PSNR(secret, revealed []float32) float64 {
	_, noise := energies(secret, revealed)
	return decibels(float64(len(secret)), noise)
}

// SNR is in dB.
func SNR(cover, sent []float32) float64 { return decibels(energies(cover, sent)) }

func energies(clean, noisy []float32) (signal, noise float64) {
	for i, v := range noisy[:len(clean)] {
		x, e := float64(clean[i]), float64(v)-float64(clean[i])
		signal, noise = signal+x*x, noise+e*e
	}
	return signal, noise
}

func decibels(signal, noise float64) float64 { return min(10*math.Log10(signal/noise), Ceiling) }

// Colour holds sums of squared Cb and Cr, over any number of pictures.
type Colour struct{ Error, Secret float64 }

// Add counts one picture.
func (c *Colour) Add(secret, revealed []float32) {
	plane := len(secret) / 3
	for i := range plane {
		cb, cr := chrominance(secret[i], secret[plane+i], secret[2*plane+i])
		gotCb, gotCr := chrominance(revealed[i], revealed[plane+i], revealed[2*plane+i])
		c.Secret += cb*cb + cr*cr
		c.Error += (gotCb-cb)*(gotCb-cb) + (gotCr-cr)*(gotCr-cr)
	}
}

// Chroma is 1 for true colour and 0 for grey. It is NaN if the secrets have no colour to recover.
func (c Colour) Chroma() float64 {
	if c.Secret == 0 {
		return math.NaN()
	}
	return 1 - c.Error/c.Secret
}

// chrominance is BT.601's, written in differences so that grey gives exactly 0.
func chrominance(red, green, blue float32) (cb, cr float64) {
	r, g, b := float64(red), float64(green), float64(blue)
	return 0.168736*(b-r) + 0.331264*(b-g), 0.418688*(r-g) + 0.081312*(r-b)
}

// blankDeviation is the standard deviation below which a picture is taken to be of one colour.
const blankDeviation = 0.02

// Correlation is Pearson's, about each channel's own mean. It is NaN if the secret is of one colour.
func Correlation(secret, revealed []float32) float64 {
	plane := len(secret) / 3
	n := float64(plane)
	var varianceA, varianceB, covariance float64
	for c := range 3 {
		var a, b, aa, bb, ab float64
		for i := c * plane; i < (c+1)*plane; i++ {
			x, y := float64(secret[i]), float64(revealed[i])
			a, b, aa, bb, ab = a+x, b+y, aa+x*x, bb+y*y, ab+x*y
		}
		varianceA, varianceB, covariance = varianceA+aa-a*a/n, varianceB+bb-b*b/n, covariance+ab-a*b/n
	}
	if varianceA < 3*n*blankDeviation*blankDeviation {
		return math.NaN()
	}
	return covariance / math.Sqrt(varianceA*max(varianceB, 1e-6))
}
