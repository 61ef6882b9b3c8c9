package main

import "ablate/internal/control"

func init() {
	addSteering(control.Pause, "Hold a sweep or a trial until it is resumed",
		`Hold a sweep or a trial, and free its slots. The built-in trainer checkpoints first, and loses nothing;
a program of your own goes on later from its last checkpoint.`)
}
