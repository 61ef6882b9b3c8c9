// Package workload offers the built-in trainer to sweeps.
package workload

// Trainer trains PixInWav.
type Trainer struct{}

// Name implements sweeps.Workload.
func (Trainer) Name() string { return "trainer" }
