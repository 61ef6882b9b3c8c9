// Package plan turns a request into the trials to run, and says what they would replace in the stored sweep.
package plan

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"ablate/sweeps"
	"ablate/sweeps/file"
	"ablate/sweeps/search"
)

// Request is what the command line asks for.
type Request struct {
	Sweep       string   // a file, else a stored sweep's name, else a built-in's
	Text        string   // if not empty, it stands for the file at Sweep, which need not exist
	Set         []string // key=value
	Unset       []string // keys of stored --set values to forget
	RefreshData bool
	Dir         string         // the folder in which it was typed; "" for that of this process
	Home        string         // absolute; it need not exist
	Sent        *sweeps.Source // if set, it stands for Sweep, Set and Unset, as Send read them on another machine
}

// Sources is where Prepare finds what is stored, and the data.
type Sources struct {
	// Stored gives nil if no sweep has the name. It may itself be nil.
	Stored func(name string) (*sweeps.Stored, error)
	// Outcomes gives those of a stored sweep, as another sweep judges them. It may be nil.
	Outcomes  func(name string, judge sweeps.Summary) (_ []sweeps.Outcome, found bool, _ error)
	Workloads sweeps.Workloads
	Cache     string       // a folder for what workloads learn of their data; may be empty
	Notify    func(string) // gets progress; may be nil
}

// Plan is what running a request would store and run.
type Plan struct {
	Sweep  *sweeps.Sweep
	Data   sweeps.Data    // nil if the workload has none
	Trials []sweeps.Trial // at least one
	// Preview is what a search that draws as it goes will draw next, whatever the results. It is not stored.
	Preview []sweeps.Trial
	Notices []string

	workloads sweeps.Workloads
	stored    *sweeps.Stored
	earlier   sweeps.Definition
	before    *sweeps.Sweep // the stored sweep, if both it and this one run the user's code
}

// Prepare turns a request into its trials. It writes nothing but Sources.Cache.
func Prepare(ctx context.Context, request Request, sources Sources) (*Plan, error) {
	plan, preparation, err := read(request, sources)
	if err != nil {
		return nil, err
	}
	s := plan.Sweep
	if plan.Data, err = s.Setup.Prepare(ctx, preparation); err != nil {
		return nil, err
	}
	if err := plan.learn(sources); err != nil {
		return nil, err
	}
	if s.Searching() {
		var stored []sweeps.StoredTrial
		if plan.stored != nil {
			stored = plan.stored.Trials
		}
		plan.Trials, plan.Preview, err = search.Plan(s, stored)
	} else {
		plan.Trials, err = grid(s)
	}
	if err != nil {
		return nil, err
	}
	if err := s.Setup.Review(plan.Trials, plan.Preview); err != nil {
		return nil, err
	}
	plan.compareWithPublished()
	plan.Notices = append(plan.Notices, s.Notices...)
	return plan, nil
}

// read begins a plan, as far as that needs no file but the sweep's.
func read(request Request, sources Sources) (plan *Plan, preparation sweeps.Preparation, err error) {
	dir, err := filepath.Abs(request.Dir)
	if err != nil {
		return nil, preparation, err
	}
	request.Dir = dir
	plan = &Plan{workloads: sources.Workloads}
	src, err := plan.findSource(request, sources)
	if err != nil {
		return nil, preparation, err
	}
	s, err := file.Read(sources.Workloads, src)
	if err != nil {
		return nil, preparation, err
	}
	plan.Sweep = s
	if !s.Searching() {
		if _, err := checkSize(s); err != nil { // before the data, which may take long to scan
			return nil, preparation, err
		}
	}
	preparation = sweeps.Preparation{Dir: request.Dir, Cache: sources.Cache, Notify: sources.Notify, RefreshData: request.RefreshData}
	if plan.sameWorkload() {
		preparation.Stored, preparation.SameFile = plan.stored, isOf(plan.earlier, s.Source)
		if s.Workload.Rules().OwnCode {
			if plan.before, err = file.Read(sources.Workloads, plan.earlier.Source); err != nil {
				return nil, preparation, err
			}
			preparation.Before = plan.before
		}
	}
	return plan, preparation, nil
}

func (p *Plan) sameWorkload() bool {
	return p.stored != nil && p.earlier.Summary.WorkloadName() == p.Sweep.WorkloadName()
}

// compareWithPublished says how --set and the data make this run differ from the file,
// which is taken to hold the published set-up.
func (p *Plan) compareWithPublished() {
	s := p.Sweep
	if s.Published == nil {
		return
	}
	unset := s.Source
	unset.Settings = s.RowChoices
	if original, err := file.Read(p.workloads, unset); err == nil && original.WorkloadName() == s.WorkloadName() {
		for _, name := range s.Parameters {
			ours, theirs := s.Values(name), original.Values(name)
			if name != "seed" && !slices.Contains(s.Workload.Rules().Incidental, name) && !slices.Equal(ours, theirs) {
				s.Published.Differences = append(s.Published.Differences, fmt.Sprintf("%s %s (published: %s)", name, some(ours), some(theirs)))
			}
		}
	}
	if s.Published.Data != "" && p.Data != nil {
		s.Published.Differences = append(s.Published.Differences, fmt.Sprintf("data: %s (published: %s)", p.Data.Describe(), s.Published.Data))
	}
}
