package main

import (
	"ablate/sweeps"
	"ablate/sweeps/command"
	"ablate/trainer/figures"
)

// workloads is the only place that knows them all.
var workloads = sweeps.Workloads{figures.Trainer{}, command.Workload{}}
