package sweeps

import (
	"cmp"
	"slices"
)

// Workload is what a sweep's trials run: a user's command, or the built-in trainer. The rest of ablate sees only this interface.
type Workload interface {
	// Name is how stored sweeps and workers refer to it.
	Name() string
	Planner
	Launcher
	Describer
}

// Workloads are those that this binary has.
type Workloads []Workload

// Named gives nil if there is none of that name.
func (all Workloads) Named(name string) Workload {
	if i := slices.IndexFunc(all, func(w Workload) bool { return w.Name() == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// SetWorkload gives a sweep that is being read its workload.
func (s *Sweep) SetWorkload(w Workload) {
	s.Workload, s.Setup, s.Command = w, w.Setup(s), w.Rules().OwnCode
	if s.WorkloadName() != w.Name() {
		s.Kind = w.Name()
	}
}

// WorkloadName names the workload of a stored sweep. The first two workloads are stored without their names.
func (s Summary) WorkloadName() string {
	if s.Command {
		return cmp.Or(s.Kind, "command")
	}
	return cmp.Or(s.Kind, "trainer")
}
