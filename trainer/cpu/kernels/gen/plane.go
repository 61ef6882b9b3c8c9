package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// plane writes the convolution of one plane to two panels of channels, and its backward pass. The filter, or
// its gradient, stays in registers over all pixels.
func plane() {
	const geometry = "side, pitch, panel, tap int, slope float32"
	function("plane", "(y, x, filter, bias *float32, "+geometry+")")
	eachChannelGroup(func(vectors []int) {
		weights, slope := loadTaps(vectors, "filter", "bias"), broadcast(slot("slope"))
		eachPixel(func(tap func(int) Mem, channel func(image string, vector int) Mem) {
			sums := make([]VecVirtual, len(vectors))
			for i := range sums {
				sums[i] = load(weights[9][i])
			}
			for t := range 9 {
				x := factor(tap(t))
				for i, sum := range sums {
					VFMADD231PS(weights[t][i], x, sum)
				}
			}
			for i, v := range vectors {
				leak(sums[i], slope)
				VMOVUPS(sums[i], channel("y", v))
			}
		}, "y")
	})
	finish()

	function("planeBackward", "(dy, y, x, dFilter, dBias *float32, "+geometry+")")
	eachChannelGroup(func(vectors []int) {
		sums, slope, zero := loadTaps(vectors, "dFilter", "dBias"), broadcast(slot("slope")), zeros()
		eachPixel(func(tap func(int) Mem, channel func(image string, vector int) Mem) {
			dz := make([]VecVirtual, len(vectors))
			for i, v := range vectors {
				dz[i] = leakBack(load(channel("dy", v)), channel("y", v), slope, zero)
				VMOVUPS(dz[i], channel("dy", v))
				VADDPS(dz[i], sums[9][i], sums[9][i])
			}
			for t := range 9 {
				x := factor(tap(t))
				for i := range vectors {
					VFMADD231PS(dz[i], x, sums[t][i])
				}
			}
		}, "dy", "y")
		eachTapOf(vectors, "dFilter", "dBias", func(t, i int, m Mem) { VMOVUPS(sums[t][i], m) })
	})
	finish()
}

// eachChannelGroup splits the vectors of two panels into as many as have registers for their taps.
func eachChannelGroup(body func(vectors []int)) {
	for v := 0; v < 2*panelBytes/vectorBytes; v++ {
		if registers() > 16 {
			body([]int{v, v + 1})
			v++
		} else {
			body([]int{v})
		}
	}
}

// eachTapOf counts the bias as a tenth tap.
func eachTapOf(vectors []int, filter, bias string, visit func(tap, i int, m Mem)) {
	row := argument(filter)
	for t := range 10 {
		if t == 9 {
			row = argument(bias)
		}
		for i, v := range vectors {
			visit(t, i, at(row).Offset(v*vectorBytes))
		}
		ADDQ(slot("tap"), row)
	}
}

func loadTaps(vectors []int, filter, bias string) (taps [10][]VecVirtual) {
	eachTapOf(vectors, filter, bias, func(t, _ int, m Mem) { taps[t] = append(taps[t], load(m)) })
	return taps
}

// eachPixel walks a square of the plane x and of the images, whose pixels are panels. pitch is in the plane's bytes.
func eachPixel(body func(tap func(int) Mem, channel func(image string, vector int) Mem), images ...string) {
	x, down, panels, pointers := argument("x"), newStride("pitch", 3), newStride("panel", 2), map[string]Register{}
	for _, image := range images {
		pointers[image] = argument(image)
	}
	gap := argument("side")
	NEGQ(gap)
	LEAQ(Mem{Base: down.one, Index: gap, Scale: 4}, gap)
	repeat(argument("side"), func() {
		repeat(argument("side"), func() {
			body(func(t int) Mem { return down.from(x, t/3).Offset(4 * (t % 3)) },
				func(image string, v int) Mem { return inPanels(pointers[image], panels, v) })
			ADDQ(U8(4), x)
			for _, image := range images {
				ADDQ(U8(panelBytes), pointers[image])
			}
		})
		ADDQ(gap, x)
		wider := copyOf(gap)
		SHLQ(U8(4), wider)
		for _, image := range images {
			ADDQ(wider, pointers[image])
		}
	})
}
