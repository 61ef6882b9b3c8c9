package command

// Workload runs a user's program.
type Workload struct{}

// Name implements sweeps.Workload.
func (Workload) Name() string { return "command" }
