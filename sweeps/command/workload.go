package command

import "ablate/sweeps"

// Workload runs a user's program.
type Workload struct{}

// Name implements sweeps.Workload.
func (Workload) Name() string { return "command" }

// Conventions implements sweeps.Describer. Little can be assumed of a user's program.
func (Workload) Conventions() sweeps.Conventions {
	return sweeps.Conventions{SeedAdvice: seedAdvice, MayEndShort: true, CommandLine: true}
}

const seedAdvice = `If the program draws random numbers, pass it the seed: add "--seed=${seed}" to the sweep's command, ` +
	`name a parameter seed, or read $ABLATE_SEED.`
