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
	unset.Settings = s.rowChoices
	if original, err := read(unset); err == nil && original.Command == s.Command {
		for _, name := range s.Parameters {
			ours, theirs := s.Values(name), original.Values(name)
			if !slices.Contains([]string{"seed", "validate_every", "validation_size"}, name) && !slices.Equal(ours, theirs) {
				s.Published.Differences = append(s.Published.Differences, fmt.Sprintf("%s %s (published: %s)", name, some(ours), some(theirs)))
			}
		}
	}
	if s.Published.Data != "" && p.Data != nil {
		s.Published.Differences = append(s.Published.Differences, fmt.Sprintf("data: %s (published: %s)", p.Data.Describe(), s.Published.Data))
	}
}

// Values spells the values that the rows give a parameter, the trainer's default included.
// A range that a search draws from is there by its two ends.
func (s *Sweep) Values(name string) []string {
	values, seen := map[string]bool{}, map[*parameter]bool{}
	for _, w := range s.rows {
		listed := []any{"not set"}
		if i := w.find(name); i >= 0 {
			p := w.parameters[i]
			if listed = p.values; seen[p] {
				continue
			} else if listed == nil {
				listed = []any{p.distribution.At(0), p.distribution.At(1)}
			}
			seen[p] = true
		} else if p, err := params.Lookup(name); err == nil && !s.Command {
			defaults := params.Default()
			if listed = []any{p.Get(&defaults)}; name == "epoch_steps" {
				listed = []any{"one pass over the pictures"}
			} else if name == "lambda" {
				listed = []any{"the waveform loss's default"}
			}
		}
		for _, value := range listed {
			if text, isText := value.(string); isText && text != "" {
				values[text] = true
			} else {
				values[literal.Key(value)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(values))
}
