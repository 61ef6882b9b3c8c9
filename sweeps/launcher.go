package sweeps

// Launcher starts a workload's trials on a worker.
type Launcher interface{}
