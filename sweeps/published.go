package sweeps

import (
	"fmt"
	"maps"
	"slices"

	"ablate/sweeps/literal"
	"ablate/trainer/params"
)

// compareWithPublished says how --set and the data make this run differ from the file,
// which is taken to hold the published set-up.
func (p *Plan) compareWithPublished() {
	s := p.Sweep
	if s.Published == nil {
		return
	}
	unset := s.source
	unset.Settings = nil
	if original, err := read(unset); err == nil && original.Command == s.Command {
		for _, name := range s.Parameters {
			ours, theirs := s.valuesOf(name), original.valuesOf(name)
			if name != "seed" && name != "validate_every" && !slices.Equal(ours, theirs) {
				s.Published.Differences = append(s.Published.Differences, fmt.Sprintf("%s %s (published: %s)", name, some(ours), some(theirs)))
			}
		}
	}
	if s.Published.Data != "" && p.Data != nil {
		s.Published.Differences = append(s.Published.Differences, fmt.Sprintf("data: %s (published: %s)", p.Data.Describe(), s.Published.Data))
	}
}

// valuesOf lists the values that the rows give a parameter, the trainer's default included.
func (s *Sweep) valuesOf(name string) []string {
	values := map[string]bool{}
	for _, w := range s.rows {
		var listed []any
		if i := w.find(name); i >= 0 {
			listed = w.parameters[i].values
		} else if p, err := params.Lookup(name); err == nil && !s.Command {
			defaults := params.Default()
			if listed = []any{p.Get(&defaults)}; name == "epoch_steps" {
				listed = []any{"one pass over the pictures"}
			}
		}
		for _, value := range listed {
			if text, isText := value.(string); isText {
				values[text] = true
			} else {
				values[literal.Key(value)] = true
			}
		}
	}
	delete(values, "")
	return slices.Sorted(maps.Keys(values))
}
