package graph

import (
	"slices"

	"ablate/trainer/ops"
)

// planMemory gives every buffer its memory. A buffer that has been read for the last time passes it on
// to the next one of its size, which then finds it in the cache. Not so on a recorder, where sharing would
// make kernels wait for each other.
func (p *Program) planMemory(uses []*use) error {
	// Gorgonia chooses the order, so a dry run notes what each instruction will touch.
	var schedule [][]*buffer
	for _, u := range uses {
		values := append(slices.Clone(u.in), u.out)
		u.forward.run = func() { schedule = append(schedule, values) }
		if u.backward != nil {
			u.backward.run = func() { schedule = append(schedule, slices.Concat(values, u.inGrad, []*buffer{u.outGrad})) }
		}
	}
	if err := p.Run(); err != nil {
		return err
	}

	lastUse := map[*buffer]int{}
	for at, touched := range schedule {
		schedule[at] = slices.DeleteFunc(slices.Clone(touched), func(b *buffer) bool { return b == nil || b.fixed })
		for _, b := range schedule[at] {
			lastUse[b] = at
		}
	}
	_, sideBySide := p.device.(ops.Recorder)
	placed, free := map[*buffer]bool{}, map[int][]ops.Tensor{}
	for at, touched := range schedule {
		for _, b := range touched {
			if placed[b] {
				continue
			}
			placed[b] = true
			if spare := free[b.Size()]; len(spare) > 0 {
				b.tensor, free[b.Size()] = spare[len(spare)-1].View(0, b.tensor.Shape), spare[:len(spare)-1]
			} else {
				b.tensor = p.device.Alloc(b.tensor.Shape)
			}
		}
		for _, b := range touched {
			if lastUse[b] == at && !sideBySide {
				free[b.Size()] = append(free[b.Size()], b.tensor)
				lastUse[b] = -1 // an op may read one buffer twice
			}
		}
	}
	return nil
}
