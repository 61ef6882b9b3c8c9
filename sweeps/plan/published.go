package plan

import (
	"fmt"
	"slices"

	"ablate/sweeps/file"
)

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
