package main

import "ablate/internal/coordinator"

func init() {
	addSteering(coordinator.Retry, "Queue failed and cancelled trials again",
		`Queue failed and cancelled trials again, from their last checkpoints and with all their retries.
A trial that was stopped early is queued if it is named itself.`)
}
