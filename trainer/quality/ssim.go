package quality

import (
	"math"
	"os"
	"sync"

	"ablate/trainer/cpu/kernels"
)

const (
	radius = 5 // of the 11×11 window
	sigma  = 1.5
	c1, c2 = 0.01 * 0.01, 0.03 * 0.03
	// moments is how many maps are blurred: a, b, a² + b² and ab. SSIM needs only the sum of the two variances.
	moments = 4
)

// window blurs pictures of one size. A line holds a row of each map, with zeros between, so that one pass blurs all four.
type window struct {
	size, pitch, width int
	taps               []float32
	across, down       kernels.Multiply
	line, blurred      []float32
	rows               []float32 // blurred across, between rows of zeros
}

var windows sync.Pool

func newWindow(size int) *window {
	w := &window{size: size, pitch: size + radius}
	w.width = (moments*w.pitch + kernels.Panel - 1) / kernels.Panel * kernels.Panel
	w.line, w.blurred, w.rows = make([]float32, w.width+2*radius), make([]float32, w.width), make([]float32, (size+2*radius)*w.width)

	weight := func(i int) float64 { return math.Exp(-float64(i*i) / (2 * sigma * sigma)) }
	total := 0.0
	for i := -radius; i <= radius; i++ {
		total += weight(i)
	}
	for i := -radius; i <= radius; i++ {
		w.taps = append(w.taps, float32(weight(i)/total))
	}

	set, err := kernels.Named(os.Getenv("ABLATE_KERNELS"))
	if err != nil { // opening the device reports it
		set = kernels.Available()[0]
	}
	blur := func(stride int) kernels.Multiply {
		return set.Product(kernels.Product{Rows: 1, Columns: w.width, Terms: kernels.Steps(len(w.taps), 1, stride)})
	}
	w.across, w.down = blur(1), blur(w.width)
	return w
}

func (w *window) maps(line []float32) (as, bs, squares, products []float32) {
	return line[:w.size], line[w.pitch:][:w.size], line[2*w.pitch:][:w.size], line[3*w.pitch:][:w.size]
}

// SSIM is the mean over pixels and channels, with an 11×11 Gaussian window and zero padding.
func SSIM(a, b []float32) float64 {
	plane := len(a) / 3
	size := int(math.Sqrt(float64(plane)))
	w, _ := windows.Get().(*window)
	if w == nil || w.size != size {
		w = newWindow(size)
	}
	defer windows.Put(w)
	total := 0.0
	for c := range 3 {
		total += w.sum(a[c*plane:], b[c*plane:])
	}
	return total / float64(len(a))
}

// sum adds up SSIM over one channel.
func (w *window) sum(a, b []float32) (total float64) {
	as, bs, squares, products := w.maps(w.line[radius:])
	for y := range w.size {
		copy(as, a[y*w.size:])
		copy(bs, b[y*w.size:])
		for x, p := range as {
			squares[x], products[x] = p*p+bs[x]*bs[x], p*bs[x]
		}
		w.across(w.rows[(radius+y)*w.width:], w.taps, w.line, nil)
	}
	as, bs, squares, products = w.maps(w.blurred)
	for y := range w.size {
		w.down(w.blurred, w.taps, w.rows[y*w.width:], nil)
		for x, p := range as {
			power, product := p*p+bs[x]*bs[x], p*bs[x]
			total += float64((2*product + c1) * (2*(products[x]-product) + c2) / ((power + c1) * (squares[x] - power + c2)))
		}
	}
	return total
}
