package cpu

import (
	"ablate/trainer/cpu/kernels"
	"ablate/trainer/ops"
)

// suitsTiles reports whether a convolution has the channels for Winograd's tiles, whose vectors run along them.
// Only a last image beside others, which wants no gradient, may have part of a panel.
func suitsTiles(outputs int, images, gradients []ops.Tensor) bool {
	for i, m := range images {
		if m.C%panel != 0 && (i == 0 || i < len(images)-1 || gradients[i].Exists()) {
			return false
		}
	}
	return outputs%panel == 0
}

// wideConv is ops.Conv for many channels. out and outGrad stand for those of the call.
func (d *Device) wideConv(c ops.Call, out, outGrad image) ops.Kernel {
	w := d.newWindows(out.Shape, c.In[0].Shape, out.C, out.C)
	kernel := ops.Kernel{Forward: w.convolve(c.In[0], c.In[1].Data, wholes(c.In[2:]), func(at window, channel int, pixels []float32) {
		w.store(out, at, channel, pixels)
	})}
	if outGrad.data != nil {
		kernel.Backward = d.wideConvBackward(c, out, outGrad)
	}
	return kernel
}

func wholes(tensors []ops.Tensor) (images []image) {
	for _, t := range tensors {
		images = append(images, whole(t))
	}
	return images
}

// convolve hands each window of each slice to finish. With a bias, it has been through the LeakyReLU.
func (w windows) convolve(filter ops.Tensor, bias []float32, images []image, finish func(at window, channel int, pixels []float32)) func() {
	in, out, atPoints := w.points(ops.Aligned(filter.H)), w.points(w.depth), points{tile, w.piece(filter.H, w.depth), w.depth}
	toPoints := filterTiles(kernels.Filter, atPoints, atPoints.rows, tapGrid(filter.Shape), filter.W, 0)
	var enter []*kernels.Tiles
	for _, m := range images {
		enter = append(enter, w.tiles(kernels.Input, in, m.depth(), m.depth(), 1))
	}
	leave := w.tiles(kernels.Output, out, w.depth, w.depth, 0)
	leave.Leaky = bias != nil
	plain, biased := w.pointProduct(in, atPoints, kernels.FromZero), w.pointProduct(in, atPoints, kernels.FromColumnBias)
	onward := w.pointProduct(in, atPoints, kernels.FromC)
	slices := filter.W / w.depth
	// No sum crosses windows here, so the runs may follow the threads, and the filter is transformed less often.
	w.runs = min(w.count(), len(w.team.members))

	return func() {
		w.run(work{w.runs * slices, func(task int, scratch *arena) {
			channel := task % slices * w.depth
			weights, x, y := scratch.take(atPoints.size()), scratch.take(in.size()), scratch.take(out.size())
			pixels, buffer := scratch.take(w.size(max(in.channels, w.depth), 1)), w.buffer(in.channels, scratch)
			held := -1 // the first row of those in weights
			w.each(task/slices, func(at window) {
				first := 0
				for i, m := range images {
					w.loadImage(pixels, m, at, 1, buffer)
					w.set.Tiles(enter[i], x[first:], pixels)
					first += m.C
				}
				for row := 0; row < filter.H; row += atPoints.rows {
					if row != held {
						w.set.Tiles(toPoints, weights, filter.Data[row*filter.W+channel:])
						held = row
					}
					for point := range in.count() {
						product, start := plain, bias
						if row > 0 {
							product = onward
						} else if bias != nil && point == kernels.BiasPoint {
							product, start = biased, bias[channel:]
						}
						product(out.at(y, point), in.at(x, point)[row:], atPoints.at(weights, point), start)
					}
				}
				w.set.Tiles(leave, pixels, y)
				finish(at, channel, pixels)
			})
		}})
	}
}
