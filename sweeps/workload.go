package sweeps

import "slices"

// Workload is what a sweep's trials run: a user's command, or the built-in trainer. The rest of ablate knows it only so.
type Workload interface {
	// Name is how stored sweeps and workers refer to it.
	Name() string
	Planner
	Launcher
	Describer
}

// Planner knows a workload's parameters, its data, and what makes two of its trials the same.
type Planner interface{}

// Workloads are those that this binary has.
type Workloads []Workload

// Named gives nil if there is none of that name.
func (all Workloads) Named(name string) Workload {
	if i := slices.IndexFunc(all, func(w Workload) bool { return w.Name() == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// WorkloadName names the workload of a stored sweep.
func (s Summary) WorkloadName() string {
	if s.Command {
		return "command"
	}
	return "trainer"
}
