// Package synthetic makes pictures, sounds and rooms to train on when there are no real ones.
// Each is a function of the generator that it is given.
package synthetic

import (
	"math"
	"math/rand/v2"
)

func between(r *rand.Rand, low, high float64) float64 { return low + (high-low)*r.Float64() }

// scaleBetween is uniform in the logarithm.
func scaleBetween(r *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, r.Float64())
}

// Picture fills [3,size,size] bytes with the same scene at any size. It follows the dead-leaves model:
// overlapping shapes of all scales, which gives a photo's edges and falling spectrum.
func Picture(dst []uint8, size int, r *rand.Rand) {
	canvas := make([][3]float32, size*size)
	palette := make([][3]float64, 3+r.IntN(4))
	saturation := between(r, 0.05, 0.4)
	for i := range palette {
		grey := between(r, 0.1, 0.85)
		for c := range 3 {
			palette[i][c] = grey + saturation*between(r, -1, 1)
		}
	}
	newLeaf(r, palette, 3).paint(canvas, size) // the background
	leaves := int(scaleBetween(r, 15, 250))
	for i := range leaves {
		newLeaf(r, palette, between(r, 0.3, 1)*0.5/math.Pow(float64(i+1), 0.55)).paint(canvas, size)
	}
	grain := float32(scaleBetween(r, 0.002, 0.04))
	for i, pixel := range canvas {
		noise := grain * (r.Float32() - 0.5)
		for c, v := range pixel {
			dst[c*size*size+i] = uint8(255*max(min(v+noise, 1), 0) + 0.5)
		}
	}
}

// leaf is a shaded, perhaps striped, ellipse or rectangle. Lengths are shares of the picture's side.
type leaf struct {
	x, y, long, short float64
	sin, cos          float64
	square            bool
	blur              float64
	colour, shading   [3]float64
	stripes, contrast float64
}

func newLeaf(r *rand.Rand, palette [][3]float64, radius float64) leaf {
	l := leaf{
		x: r.Float64(), y: r.Float64(), long: radius, short: radius * between(r, 0.25, 1),
		square: r.IntN(3) == 0, blur: min(scaleBetween(r, 0.002, 0.3)*radius, 0.1),
	}
	l.sin, l.cos = math.Sincos(between(r, 0, 2*math.Pi))
	base, light, slope := palette[r.IntN(len(palette))], between(r, -0.15, 0.15), between(r, 0, 0.2)
	for c := range 3 {
		l.colour[c], l.shading[c] = base[c]+light+between(r, -0.04, 0.04), (slope+between(r, -0.05, 0.05))/min(radius, 0.5)
	}
	if r.IntN(4) == 0 {
		l.stripes, l.contrast = scaleBetween(r, 3, 30), between(r, 0.04, 0.25)
	}
	return l
}

func (l leaf) paint(canvas [][3]float32, size int) {
	side := float64(size)
	edge := max(l.blur, 1/side)
	reach := math.Hypot(l.long, l.short) * (1 + edge/l.short)
	span := func(centre float64) (int, int) {
		return max(int((centre-reach)*side), 0), min(int((centre+reach)*side)+1, size)
	}
	left, right := span(l.x)
	top, bottom := span(l.y)
	for y := top; y < bottom; y++ {
		for x := left; x < right; x++ {
			dx, dy := (float64(x)+0.5)/side-l.x, (float64(y)+0.5)/side-l.y
			u, v := dx*l.cos+dy*l.sin, dy*l.cos-dx*l.sin
			a, b := math.Abs(u/l.long), math.Abs(v/l.short)
			distance := math.Sqrt(a*a + b*b)
			if l.square {
				distance = max(a, b)
			}
			cover := min((1-distance)*l.short/edge+0.5, 1)
			if cover <= 0 {
				continue
			}
			phase := v * l.stripes
			texture := l.contrast * (2*math.Abs(phase-math.Floor(phase)-0.5) - 0.5)
			pixel := &canvas[y*size+x]
			for c := range pixel {
				pixel[c] += float32(cover) * (float32(l.colour[c]+l.shading[c]*u+texture) - pixel[c])
			}
		}
	}
}
