package cpu

import (
	"slices"

	"ablate/trainer/cpu/kernels"
)

// firstConv is the first convolution of a thinDown, on one block.
type firstConv struct {
	forward func(a1, patch []float32)
	// newBackward gives a function that takes d1 back through the LeakyReLU, in place, and adds to
	// sums, which are the gradient of the filter and then that of the bias.
	newBackward func(sums []float32, scratch *arena) func(d1, a1, patch []float32)
}

func (t *thinDown) newFirstConv() firstConv {
	filter, bias := t.call.In[1].Data, t.call.In[2].Data
	plane := &kernels.Plane{Channels: t.channels, Side: block + 2, Pitch: patchPitch, Panel: firstPanel}
	if t.x.C > 1 || !t.set.Suits(plane) {
		return t.firstAsProducts(filter, bias)
	}
	return firstConv{
		forward: func(a1, patch []float32) { t.set.Plane(plane, a1, patch, filter, bias) },
		newBackward: func(sums []float32, _ *arena) func(d1, a1, patch []float32) {
			return func(d1, a1, patch []float32) { t.set.PlaneBackward(plane, d1, a1, patch, sums, sums[len(filter):]) }
		},
	}
}

func (t *thinDown) firstAsProducts(filter, bias []float32) firstConv {
	w, taps := t.channels, 9*t.x.C
	var terms, realPixels kernels.Offsets
	for k := range taps {
		terms.Add(t.tapOffset(k), k*w)
	}
	for i := range (block + 2) * (block + 2) { // a flat row also has two pixels that mean nothing
		pixel := i/(block+2)*patchPitch + i%(block+2)
		realPixels.Add(pixel, pixel*panel)
	}
	convolve := t.set.Product(kernels.Product{
		Rows: firstPixels, Columns: w, ARow: 1, CRow: panel, CPanel: firstPanel, Terms: terms, Start: kernels.FromColumnBias, Leaky: true,
	})
	// One more row, of ones, gives the gradient of the bias.
	outer := t.set.Product(kernels.Product{
		Rows: taps + 1, Columns: w, ARow: firstRoom, CRow: w, BPanel: firstPanel, Terms: realPixels, Start: kernels.FromC,
	})
	ones := slices.Repeat(one, firstRoom)
	return firstConv{
		forward: func(a1, patch []float32) { convolve(a1, patch, filter, bias) },
		newBackward: func(sums []float32, scratch *arena) func(d1, a1, patch []float32) {
			shifted := scratch.take((taps + 1) * firstRoom)
			copy(shifted[taps*firstRoom:], ones)
			return func(d1, a1, patch []float32) {
				t.set.LeakyGradient(d1, d1, a1)
				for k := range taps {
					copy(shifted[k*firstRoom:][:firstPixels], patch[t.tapOffset(k):])
				}
				outer(sums, shifted, d1, nil)
			}
		},
	}
}
