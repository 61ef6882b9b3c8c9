package quality

import (
	"math"
	"sync"
)

const (
	radius = 5 // of the 11×11 window
	sigma  = 1.5
	c1, c2 = 0.01 * 0.01, 0.03 * 0.03
	// moments is how many maps are blurred: a, b, a² + b² and ab. SSIM needs only the sum of the two variances.
	moments = 4
)

// taps is the Gaussian from its centre outwards.
var taps = func() (half [radius + 1]float32) {
	weight := func(i int) float64 { return math.Exp(-float64(i*i) / (2 * sigma * sigma)) }
	total := 0.0
	for i := -radius; i <= radius; i++ {
		total += weight(i)
	}
	for i := range half {
		half[i] = float32(weight(i) / total)
	}
	return half
}()

var scratch = sync.Pool{New: func() any { return new([]float32) }}

// SSIM is the mean over pixels and channels, with an 11×11 Gaussian window and zero padding.
func SSIM(a, b []float32) float64 {
	plane := len(a) / 3
	size := int(math.Sqrt(float64(plane)))
	// A line holds a row of each map, with zeros between, so that one pass blurs all four.
	pitch := size + radius
	width := (moments*pitch + blurLanes - 1) / blurLanes * blurLanes

	memory := scratch.Get().(*[]float32)
	defer scratch.Put(memory)
	need := (size+2*radius+2)*width + 2*radius
	if len(*memory) < need {
		*memory = make([]float32, need)
	}
	line, blurred, rows := (*memory)[:width+2*radius], (*memory)[width+2*radius:][:width], (*memory)[2*width+2*radius:need]
	clear(line)
	clear(rows[:radius*width])
	clear(rows[(radius+size)*width:])

	maps := func(line []float32) (_, _, _, _ []float32) {
		return line[:size], line[pitch:][:size], line[2*pitch:][:size], line[3*pitch:][:size]
	}
	total := 0.0
	for c := range 3 {
		for y := range size {
			as, bs, squares, products := maps(line[radius:])
			copy(as, a[c*plane+y*size:])
			copy(bs, b[c*plane+y*size:])
			for x, p := range as {
				squares[x], products[x] = p*p+bs[x]*bs[x], p*bs[x]
			}
			blur(rows[(radius+y)*width:][:width], line, 1)
		}
		for y := range size {
			blur(blurred, rows[y*width:], width)
			as, bs, squares, products := maps(blurred)
			for x, p := range as {
				ma, mb := float64(p), float64(bs[x])
				power, product := ma*ma+mb*mb, ma*mb
				total += (2*product + c1) * (2*(float64(products[x])-product) + c2) / ((power + c1) * (float64(squares[x]) - power + c2))
			}
		}
	}
	return total / float64(len(a))
}

// blurLanes divides the length of every blurred line.
const blurLanes = 8

// blur sets dst[i] to the weighted mean of src[i], src[i+stride], … src[i+10·stride].
func blur(dst, src []float32, stride int) {
	n := len(dst)
	s0, s1, s2, s3, s4, s5 := src[:n], src[stride:][:n], src[2*stride:][:n], src[3*stride:][:n], src[4*stride:][:n], src[5*stride:][:n]
	s6, s7, s8, s9, s10 := src[6*stride:][:n], src[7*stride:][:n], src[8*stride:][:n], src[9*stride:][:n], src[10*stride:][:n]
	w0, w1, w2, w3, w4, w5 := taps[0], taps[1], taps[2], taps[3], taps[4], taps[5]
	for i := range dst {
		dst[i] = w5*(s0[i]+s10[i]) + w4*(s1[i]+s9[i]) + w3*(s2[i]+s8[i]) + w2*(s3[i]+s7[i]) + w1*(s4[i]+s6[i]) + w0*s5[i]
	}
}
