package sweeps

import "ablate/sweeps/conventions"

// Describer tells readers of results what a workload's parameters, metrics and data mean.
// A workload that has figures of its own also implements plot.Illustrator.
type Describer interface {
	Conventions() Conventions
}

// Conventions are what tables and figures assume of a workload's trials.
type Conventions = conventions.Conventions
