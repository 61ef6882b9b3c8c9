package sweeps

// Describer tells readers of results what a workload's metrics mean, and draws its own figures.
type Describer interface{}
