package main

import (
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/trainer/workload"
)

// workloads is the only place that knows them all.
var workloads = sweeps.Workloads{workload.Trainer{}, command.Workload{}}
