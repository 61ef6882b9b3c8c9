// Package workload offers the built-in trainer to sweeps.
package workload

// Trainer trains PixInWav.
type Trainer struct {
	TrustInits bool // planning does not load starting weights to see that they fit
}

// Name implements sweeps.Workload.
func (Trainer) Name() string { return "trainer" }
