package air

import (
	"cmp"
	"slices"
	"sync"
)

const (
	side   = 256
	area   = side * side
	levels = 5

	blockSide = 4
	block     = blockSide * blockSide
)

// colours is an orthonormal basis: brightness, red against blue, and green against both.
var colours = [3][3]float32{{0.57735027, 0.57735027, 0.57735027}, {0.70710678, 0, -0.70710678}, {0.40824829, -0.81649658, 0.40824829}}

// The lifting steps of the CDF 9/7 wavelet, and the scales that make it nearly orthonormal.
var (
	lifts  = [4]float32{-1.586134342, -0.052980118, 0.882911075, 0.443506852}
	scales = [2]float32{1.149604398, 1 / 1.149604398}
)

// subband is a square of the transformed planes.
type subband struct {
	corner, side int
	typical      float64 // the logarithm of its variance in photographs, roughly
}

// subbands are in the order of sending, strongest first.
var subbands = sync.OnceValue(func() (all []subband) {
	for colour, weaker := range []float64{0, 3, 4.5} {
		all = append(all, subband{colour * area, side >> levels, 100})
		for level := 1; level <= levels; level++ {
			n, typical := side>>level, 1.8*float64(level)-weaker
			at := colour * area
			all = append(all, subband{at + n, n, typical}, subband{at + n*side, n, typical}, subband{at + n*side + n, n, typical - 1.3})
		}
	}
	slices.SortStableFunc(all, func(a, b subband) int { return cmp.Compare(b.typical, a.typical) })
	return all
})

// places gives each coefficient's place in the planes, subband by subband and block by block.
var places = sync.OnceValue(func() (all []int32) {
	for _, s := range subbands() {
		across := s.side / blockSide
		for i := range s.side * s.side {
			y, x := i/block/across*blockSide+i%block/blockSide, i/block%across*blockSide+i%blockSide
			all = append(all, int32(s.corner+y*side+x))
		}
	}
	return all
})

// analyse gives a picture's coefficients in the order of sending.
func analyse(picture []float32) []float32 {
	planes, turned := make([]float32, 3*area), make([]float32, area)
	for c, basis := range colours {
		plane := planes[c*area:][:area]
		for i := range plane {
			plane[i] = basis[0]*(picture[i]-0.5) + basis[1]*(picture[area+i]-0.5) + basis[2]*(picture[2*area+i]-0.5)
		}
		for level := range levels {
			split(turned, plane, side>>level)
			split(plane, turned, side>>level)
		}
	}
	coefficients := make([]float32, len(planes))
	for i, place := range places() {
		coefficients[i] = planes[place]
	}
	return coefficients
}

// synthesise undoes analyse. Coefficients missing from the end are 0.
func synthesise(coefficients []float32) []float32 {
	planes, turned := make([]float32, 3*area), make([]float32, area)
	for i, place := range places()[:len(coefficients)] {
		planes[place] = coefficients[i]
	}
	for plane := range slices.Chunk(planes, area) {
		for level := levels - 1; level >= 0; level-- {
			merge(turned, plane, side>>level)
			merge(plane, turned, side>>level)
		}
	}
	for i := range area {
		a, b, c := planes[i], planes[area+i], planes[2*area+i]
		for k := range 3 {
			planes[k*area+i] = 0.5 + colours[0][k]*a + colours[1][k]*b + colours[2][k]*c
		}
	}
	return planes
}

// split parts the columns of an n×n corner into a low and a high half, and writes them to dst as rows. It spoils src.
func split(dst, src []float32, n int) {
	for step, weight := range lifts {
		lift(src, n, 1-step%2, weight)
	}
	for y := range n {
		for x, v := range src[y*side:][:n] {
			dst[x*side+y%2*n/2+y/2] = v * scales[y%2]
		}
	}
}

// merge undoes split.
func merge(dst, src []float32, n int) {
	for y := range n {
		for x := range n {
			dst[y*side+x] = src[x*side+y%2*n/2+y/2] * scales[1-y%2]
		}
	}
	for step, weight := range slices.Backward(lifts[:]) {
		lift(dst, n, 1-step%2, -weight)
	}
}

// lift adds its two neighbours to every second row. The edges are mirrors.
func lift(plane []float32, n, first int, weight float32) {
	for y := first; y < n; y += 2 {
		row, above, below := plane[y*side:][:n], plane[max(y-1, 1-y)*side:][:n], plane[min(y+1, 2*n-3-y)*side:][:n]
		for x := range row {
			row[x] += weight * (above[x] + below[x])
		}
	}
}

func meanSquare(values []float32) float64 {
	var sum float64
	for _, v := range values {
		sum += float64(v * v)
	}
	return sum / float64(len(values))
}

func scale(values []float32, by float64) {
	for i := range values {
		values[i] *= float32(by)
	}
}
