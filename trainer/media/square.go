package media

import (
	"image"
	"math"
)

// Square is the upright picture's central square scaled to size, as [3,size,size] bytes.
// The filter is bicubic, widened when shrinking; a square of the right size comes through unchanged.
func (p *Picture) Square(size int) []uint8 {
	bounds, turn := p.stored.Bounds(), p.orientation
	side := min(bounds.Dx(), bounds.Dy())
	corner := bounds.Min.Add(image.Pt(margin(bounds.Dx()-side, turn.flipX), margin(bounds.Dy()-side, turn.flipY)))
	filters := bicubic(side, size)

	line := image.NewRGBA(image.Rect(0, 0, side, 1))
	narrow := make([]float32, side*size*3) // [side, size, 3]
	for y := range side {
		p.row(line, corner.Add(image.Pt(0, y)))
		for x, f := range filters {
			var r, g, b float32
			pixels := line.Pix[4*f.first:]
			for i, w := range f.weights {
				pixel := pixels[4*i : 4*i+3]
				r, g, b = r+w*levels[pixel[0]], g+w*levels[pixel[1]], b+w*levels[pixel[2]]
			}
			out := narrow[(y*size+x)*3:]
			out[0], out[1], out[2] = r, g, b
		}
	}

	square := make([]uint8, 3*size*size)
	sum := make([]float32, size*3)
	for y, f := range filters {
		clear(sum)
		for i, w := range f.weights {
			for j, v := range narrow[(f.first+i)*len(sum):][:len(sum)] {
				sum[j] += w * v
			}
		}
		for x := range size {
			at := turn.place(x, y, size)
			for c := range 3 {
				square[c*size*size+at] = toByte(255 * sum[3*x+c])
			}
		}
	}
	return square
}

// margin is the part of spare that comes before the crop: the smaller half, once upright.
func margin(spare int, flipped bool) int {
	if flipped {
		return spare - spare/2
	}
	return spare / 2
}

// place is the index in the upright square of the stored square's pixel.
func (o orientation) place(x, y, size int) int {
	if o.flipX {
		x = size - 1 - x
	}
	if o.flipY {
		y = size - 1 - y
	}
	if o.transposed {
		x, y = y, x
	}
	return y*size + x
}

// filter gives one output pixel from a run of input pixels.
type filter struct {
	first   int
	weights []float32
}

func bicubic(from, to int) []filter {
	scale := float64(from) / float64(to)
	width := max(scale, 1)
	filters := make([]filter, to)
	for i := range filters {
		if from == to {
			filters[i] = filter{i, []float32{1}}
			continue
		}
		centre := (float64(i) + 0.5) * scale
		first, end := max(int(centre-2*width+0.5), 0), min(int(centre+2*width+0.5), from)
		weights := make([]float32, end-first)
		var total float32
		for j := range weights {
			weights[j] = catmullRom((float64(first+j) + 0.5 - centre) / width)
			total += weights[j]
		}
		for j := range weights {
			weights[j] /= total
		}
		filters[i] = filter{first, weights}
	}
	return filters
}

func catmullRom(x float64) float32 {
	switch x = math.Abs(x); {
	case x < 1:
		return float32((1.5*x-2.5)*x*x + 1)
	case x < 2:
		return float32(((-0.5*x+2.5)*x-4)*x + 2)
	}
	return 0
}
