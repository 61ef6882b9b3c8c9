package sweeps

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"ablate/internal/usage"
	"ablate/sweeps/literal"
)

// Dropped is an error if running the plan would drop finished trials from the stored sweep's table.
// It says why they would go, and asks for --replace.
func (p *Plan) Dropped() error {
	if p.stored == nil {
		return nil
	}
	planned := make(map[string]bool, len(p.Trials))
	for _, t := range p.Trials {
		planned[t.ID] = true
	}
	var dropped []StoredTrial
	for _, t := range p.stored.Trials {
		if t.Finished && !planned[t.ID] {
			dropped = append(dropped, t)
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return usage.Errorf("this would drop %s from the table of %s:\n  %s\n"+
		"Add --replace to go on (the results stay in the database), or --set name=OTHER to keep both sweeps",
		counted(len(dropped), "finished trial"), p.Sweep.Name, strings.Join(p.reasons(dropped), "\n  "))
}

func (p *Plan) reasons(dropped []StoredTrial) (reasons []string) {
	s, earlier := p.Sweep, p.earlier
	if !sameOrigin(earlier.Source, s.source) {
		reasons = append(reasons, fmt.Sprintf("another file of the same name: the sweep was stored from %s, and this is %s",
			earlier.Source.name(), s.source.name()))
	}
	if earlier.Summary.Command != s.Command {
		return append(reasons, "one sweep runs a program, and the other the built-in trainer")
	}
	if earlier.TrainerVersion != s.TrainerVersion {
		reasons = append(reasons, fmt.Sprintf("another trainer version: the trials ran on version %d, and this is version %d",
			earlier.TrainerVersion, s.TrainerVersion))
	}
	if earlier.Data.Fingerprint != s.data.Fingerprint && p.stored.Data != nil {
		reasons = append(reasons, "other data: "+p.Data.Difference(p.stored.Data))
	}
	for _, path := range slices.Sorted(maps.Keys(earlier.Inits)) {
		if sum, ok := s.Inits[path]; ok && sum != earlier.Inits[path] {
			reasons = append(reasons, "other starting weights: the content of "+path+" has changed")
		}
	}
	if s.Searching() && s.RunCap > 0 && len(p.Trials)+max(len(s.seeds), 1) > s.RunCap && s.RunCap < len(p.stored.Trials)*max(len(s.seeds), 1) {
		reasons = append(reasons, fmt.Sprintf("run_cap, which counts each seed's trial, is %d", s.RunCap))
	}
	reasons = append(reasons, p.changedValues(dropped)...)
	if len(reasons) == 0 {
		reasons = append(reasons, fmt.Sprintf("other parameters or seeds: the sweep no longer has trial %s, %.300s", dropped[0].ID, dropped[0].Params))
	}
	return reasons
}

// changedValues names the values that dropped trials have, and no planned trial has.
func (p *Plan) changedValues(dropped []StoredTrial) (changes []string) {
	before, after := valueSets{}, valueSets{}
	for _, t := range dropped {
		before.add(t.Params)
	}
	for _, t := range p.Trials {
		after.add(t.Params)
	}
	drawn := map[string]*parameter{}
	for _, w := range p.Sweep.rows {
		for _, parameter := range w.parameters {
			if parameter.distribution != nil {
				drawn[parameter.name] = parameter
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		var gone []string
		for key, value := range before[name] {
			_, stays := after[name][key]
			if parameter := drawn[name]; parameter != nil {
				_, stays = parameter.distribution.Locate(value)
			}
			if !stays {
				gone = append(gone, key)
			}
		}
		switch {
		case len(gone) == 0, after[name] == nil && !p.Sweep.Command && name != "init": // it has lost its effect
		case drawn[name] != nil:
			changes = append(changes, fmt.Sprintf("other parameters: %s %s is outside the range searched now", name, some(gone)))
		default:
			changes = append(changes, fmt.Sprintf("other parameters: %s was %s, and is now %s", name, some(gone), some(slices.Collect(maps.Keys(after[name])))))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil && (p.Sweep.Command || name == "init") {
			changes = append(changes, "other parameters: "+name+" is new")
		}
	}
	if len(changes) == 1 && strings.HasPrefix(changes[0], "other parameters: epochs ") && !p.Sweep.Command {
		changes[0] += " (a longer trial goes on from the shorter one's checkpoint)"
	}
	return changes
}

// valueSets holds each parameter's values by their literal.Key.
type valueSets map[string]map[string]any

func (v valueSets) add(params []byte) {
	for name, value := range Flatten(params) {
		if _, group := value.(literal.Map); group {
			continue
		}
		if v[name] == nil {
			v[name] = map[string]any{}
		}
		v[name][literal.Key(value)] = value
	}
}

func some(values []string) string {
	slices.Sort(values)
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = Abridge(value)
	}
	switch {
	case len(values) == 0:
		return "not set"
	case len(values) > 4:
		return strings.Join(values[:4], ", ") + ", …"
	}
	return strings.Join(values, ", ")
}
