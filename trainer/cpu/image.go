package cpu

import "ablate/trainer/ops"

// image is a tensor that is read and written as runs of interleaved pixels, whatever its own layout.
type image struct {
	ops.Shape
	data  []float32 // from the first pixel
	pitch int       // pixels from one row to the next
}

func whole(t ops.Tensor) image { return image{t.Shape, t.Data, t.W} }

// paddedSize is the memory for an image with a border of one pixel.
func paddedSize(s ops.Shape) int { return (s.H + 2) * (s.W + 2) * s.C }

// interior is the interleaved image inside the border.
func interior(s ops.Shape, padded []float32) image { return image{s, padded[(s.W+3)*s.C:], s.W + 2} }

// row is for an interleaved image.
func (m image) row(y int) []float32 { return m.data[y*m.pitch*m.C:][:m.W*m.C] }

// depth is the channels of a pixel as it is read. Those past C hold anything.
func (m image) depth() int { return ops.Aligned(m.C) }

// read returns the pixels of row y from one column up to another. Planes go through a buffer with room for 14 more.
func (d *Device) read(m image, y, from, to int, buffer []float32) []float32 {
	if m.Interleaved {
		return m.row(y)[from*m.C : to*m.C]
	}
	first, end, depth := from&^7, (to+7)&^7, m.depth()
	// Eight planes at a time: more would not fit in the one cache set that they all map to.
	for c := 0; c+8 <= m.C; c += 8 {
		d.set.Transpose(buffer[c:], m.data[m.Index(c, y, first):], 8, end-first, depth, m.H*m.W)
	}
	for c := m.C &^ 7; c < m.C; c++ {
		for x, v := range m.data[m.Index(c, y, first):][:end-first] {
			buffer[x*depth+c] = v
		}
	}
	return buffer[(from-first)*depth : (to-first)*depth]
}

// write stores pixels of that depth in row y, from column x and channel c on.
func (d *Device) write(m image, y, x, c int, pixels []float32, depth int) {
	n := len(pixels) / depth
	switch {
	case !m.Interleaved:
		for i := 0; i < depth; i += 8 {
			d.set.Transpose(m.data[m.Index(c+i, y, x):], pixels[i:], n, 8, m.H*m.W, depth)
		}
	case depth == m.C:
		copy(m.row(y)[x*m.C:], pixels)
	default:
		for i := range n {
			copy(m.row(y)[(x+i)*m.C+c:], pixels[i*depth:][:depth])
		}
	}
}
