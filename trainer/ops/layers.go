package ops

// Slope is that of the LeakyReLU which follows every convolution.
const Slope = 0.8

// Pool is the side of the max-pool's window.
const Pool = 8

// Filter is the shape of a 3×3 layer's weights: [tap, in, out], with tap = 3·ky + kx.
func Filter(in, out int) Shape { return Planes(9, in, out) }

// Layer is an op with 3×3 filters.
type Layer interface {
	Op
	// MACs counts multiply-accumulates as the published cost table does: per output pixel.
	MACs(in []Shape) int64
}

// Down is convolution, LeakyReLU, convolution, max-pool, LeakyReLU.
// Inputs: x, filter1, bias1, filter2, bias2. The output is interleaved.
type Down struct{}

func (Down) Output(in []Shape) Shape {
	return Shape{C: in[3].W, H: in[0].H / Pool, W: in[0].W / Pool, Interleaved: true}
}

func (Down) MACs(in []Shape) int64 { return macs(in[0], in[1]) + macs(in[0], in[3]) }

// Conv is a zero-padded convolution over the channels of all its images, then LeakyReLU.
// Inputs: filter, bias, and images of one size and layout, which the output shares.
type Conv struct{}

func (Conv) Output(in []Shape) Shape {
	out := in[2]
	out.C = in[0].W
	return out
}

func (Conv) MACs(in []Shape) int64 { return macs(in[2], in[0]) }

// TConv is a transposed convolution, then LeakyReLU. Inputs: filter, bias, x.
type TConv struct {
	Stride      int  // 2 or 4
	Pad         int  // rows and columns added at the far edges
	Interleaved bool // of the output; only if x is too
}

func (t TConv) Output(in []Shape) Shape {
	grow := func(n int) int { return (n-1)*t.Stride + 3 + t.Pad }
	return Shape{C: in[0].W, H: grow(in[2].H), W: grow(in[2].W), Interleaved: t.Interleaved}
}

func (t TConv) MACs(in []Shape) int64 { return macs(t.Output(in), in[0]) }

func macs(image, filter Shape) int64 { return int64(image.H*image.W) * int64(filter.Size()) }
