package graph

import (
	"slices"

	"ablate/trainer/ops"
)

// planMemory gives every buffer its memory. A buffer that has been read for the last time passes it on
// to the next one of its size, which then finds it in the cache. Not so on a recorder, where sharing would
// make kernels wait for each other.
func planMemory(device ops.Device, passes []pass) {
	lastUse := map[*buffer]int{}
	for at, pass := range passes {
		for _, b := range pass.touched {
			lastUse[b] = at
		}
	}
	_, sideBySide := device.(ops.Recorder)
	placed, free := map[*buffer]bool{}, map[int][]ops.Tensor{}
	for at, pass := range passes {
		touched := slices.DeleteFunc(slices.Clone(pass.touched), func(b *buffer) bool { return b == nil || b.fixed })
		for _, b := range touched {
			if placed[b] {
				continue
			}
			placed[b] = true
			if spare := free[b.Size()]; len(spare) > 0 {
				b.tensor, free[b.Size()] = spare[len(spare)-1].View(0, b.tensor.Shape), spare[:len(spare)-1]
			} else {
				b.tensor = device.Alloc(b.tensor.Shape)
			}
		}
		for _, b := range touched {
			if lastUse[b] == at && !sideBySide {
				free[b.Size()] = append(free[b.Size()], b.tensor)
				lastUse[b] = -1 // an op may read one buffer twice
			}
		}
	}
}
