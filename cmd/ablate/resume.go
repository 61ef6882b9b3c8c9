package main

import "ablate/internal/control"

func init() {
	addSteering(control.Resume, "Let a paused sweep or trial go on",
		`Let a paused sweep or trial go on. A sweep that was stopped because its first trials all failed
goes on with the rest.`)
}
