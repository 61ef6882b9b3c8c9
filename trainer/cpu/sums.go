package cpu

import "ablate/trainer/cpu/kernels"

// addParts writes the sum of count parts, which start step apart, in their order.
func (d *Device) addParts(sum, parts []float32, step, count int) work {
	return spans(len(sum), func(from, to int, _ *arena) {
		copy(sum[from:to], parts[from:])
		for i := 1; i < count; i++ {
			d.set.Add(sum[from:to], parts[i*step+from:])
		}
	})
}

// channelSums adds up each channel over that many interleaved pixels.
func (d *Device) channelSums(pixels, channels int) func(dst, src []float32) work {
	sum := d.set.Product(kernels.Product{Rows: 1, Columns: channels, Terms: kernels.Steps(pixels, 0, channels)})
	return func(dst, src []float32) work { return once(func() { sum(dst, one, src, nil) }) }
}

var one = []float32{1}
