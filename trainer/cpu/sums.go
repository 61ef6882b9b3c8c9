package cpu

import "ablate/trainer/cpu/kernels"

// parts lets several tasks each write a term of one sum, which is then added up in their order.
type parts struct {
	set         *kernels.Set
	total, rest []float32 // the first term goes straight to the total
}

func (d *Device) newParts(total []float32, count int) parts {
	return parts{d.set, total, d.shared.take((count - 1) * len(total))}
}

// part holds anything at first.
func (p parts) part(i int) []float32 {
	if i == 0 {
		return p.total
	}
	return p.rest[(i-1)*len(p.total):][:len(p.total)]
}

func (p parts) zeroed(i int) []float32 {
	clear(p.part(i))
	return p.part(i)
}

func (p parts) sum() work {
	return spans(min(len(p.total), len(p.rest)), func(from, to int, _ *arena) {
		for at := 0; at < len(p.rest); at += len(p.total) {
			p.set.Add(p.total[from:to], p.rest[at+from:])
		}
	})
}

// channelSums adds up each channel over that many interleaved pixels.
func (d *Device) channelSums(pixels, channels int) func(dst, src []float32) work {
	sum := d.set.Product(kernels.Product{Rows: 1, Columns: channels, Terms: kernels.Steps(pixels, 0, channels)})
	return func(dst, src []float32) work { return once(func() { sum(dst, one, src, nil) }) }
}

var one = []float32{1}
