package main

import "ablate/internal/control"

func init() {
	addSteering(control.Cancel, "Give up on a sweep's unfinished trials, or on one",
		`Give up on a sweep's unfinished trials, or on one. What they reported and their checkpoints stay,
so 'ablate retry' can take them up again.`)
}
