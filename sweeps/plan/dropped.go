package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/sweeps"
	"ablate/sweeps/literal"
)

const replaceChoice = "Add --replace to go on (the results stay in the database), or --set name=OTHER to keep both sweeps"

// Dropped is an error if running the plan would drop trials that have begun from the stored sweep's table,
// or take the sweep from another file that still needs it. It says why, and asks for --replace.
func (p *Plan) Dropped() error {
	if p.stored == nil {
		return nil
	}
	s, otherFile := p.Sweep, !isOf(p.earlier, p.Sweep.Source)
	planned := make(map[string]bool, len(p.Trials))
	// A trial's identity leaves out its program, which in another folder is another one.
	if !otherFile || p.before == nil || p.before.Setup.Workdir() == s.Setup.Workdir() {
		for _, t := range p.Trials {
			planned[t.ID] = true
		}
	}
	var dropped []sweeps.StoredTrial
	finished := 0
	for _, t := range p.stored.Trials {
		if (t.Finished || t.Begun) && !planned[t.ID] {
			if dropped = append(dropped, t); t.Finished {
				finished++
			}
		}
	}
	var lost, reasons []string
	if finished > 0 {
		lost = append(lost, spelling.Counted(finished, "finished trial"))
	}
	if begun := len(dropped) - finished; begun > 0 {
		lost = append(lost, spelling.Counted(begun, "trial")+" that "+spelling.Pick(begun, "has", "have")+" begun")
	}
	if otherFile {
		reasons = append(reasons, fmt.Sprintf("another file of the same name: the sweep was stored from %s, and this is %s",
			p.earlier.Source.Name(), s.Source.Name()))
	}
	switch {
	case len(dropped) > 0:
		return usage.Errorf("this would drop %s from the table of %s:\n  %s\n%s",
			strings.Join(lost, " and "), s.Name, strings.Join(p.reasons(reasons, dropped), "\n  "), replaceChoice)
	case otherFile && p.stored.Active:
		return usage.Errorf("this would replace %s, which has trials left to run:\n  %s\n%s", s.Name, reasons[0], replaceChoice)
	}
	return nil
}

// Stale is an error if another command has stored a sweep of this name since the plan was made.
// stored is the definition that is there now, or nil.
func (p *Plan) Stale(stored []byte) error {
	if len(stored) == 0 || p.stored != nil && bytes.Equal(stored, p.stored.Definition) || bytes.Equal(stored, p.Sweep.Definition()) {
		return nil
	}
	now, err := sweeps.DecodeDefinition(stored)
	if err != nil {
		return err
	}
	return usage.Errorf("another command has just stored the sweep %s, from %s. Run this one again, with --set name=OTHER to keep both sweeps",
		p.Sweep.Name, now.Source.Name())
}

// Replacement names the file that has taken a sweep's place between two of its definitions. It is "" if none has.
func Replacement(earlier, later []byte) (string, error) {
	before, errBefore := sweeps.DecodeDefinition(earlier)
	after, errAfter := sweeps.DecodeDefinition(later)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return "", err
	}
	if before.Source.Follow(after.Source.Home); isOf(before, after.Source) {
		return "", nil
	}
	return after.Source.Name(), nil
}

// reasons adds to those given why trials would be dropped.
func (p *Plan) reasons(reasons []string, dropped []sweeps.StoredTrial) []string {
	s := p.Sweep
	if !p.sameWorkload() {
		one, other := s.Workload.Rules().Title, p.earlier.Summary.WorkloadName()
		if w := p.workloads.Named(other); w != nil {
			other = w.Rules().Title
		}
		return append(reasons, "one sweep runs "+min(one, other)+", and the other "+max(one, other))
	}
	reasons = append(reasons, s.Setup.Changes(p.stored)...)
	if s.Searching() && s.RunCap > 0 && len(p.Trials)+max(len(s.Seeds), 1) > s.RunCap && s.RunCap < len(p.stored.Trials)*max(len(s.Seeds), 1) {
		reasons = append(reasons, fmt.Sprintf("run_cap, which counts each seed's trial, is %d", s.RunCap))
	}
	reasons = append(reasons, p.changedValues(dropped)...)
	if len(reasons) == 0 {
		reasons = append(reasons, fmt.Sprintf("other parameters or seeds: the sweep no longer has trial %s, %.300s", dropped[0].ID, dropped[0].Params))
	}
	return reasons
}

// changedValues names the values that dropped trials have, and no planned trial has.
func (p *Plan) changedValues(dropped []sweeps.StoredTrial) (changes []string) {
	before, after := valueSets{}, valueSets{}
	for _, t := range dropped {
		before.add(t.Params)
	}
	for _, t := range p.Trials {
		after.add(t.Params)
	}
	drawn := map[string]*sweeps.Parameter{}
	for _, w := range p.Sweep.Rows {
		for _, parameter := range w.Parameters {
			if parameter.Distribution != nil {
				drawn[parameter.Name] = parameter
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		var gone []string
		for key, value := range before[name] {
			_, stays := after[name][key]
			if parameter := drawn[name]; parameter != nil {
				_, stays = parameter.Distribution.Locate(value)
			}
			if !stays {
				gone = append(gone, key)
			}
		}
		switch {
		case len(gone) == 0, after[name] == nil && p.Sweep.Setup.MayOmit(name): // it has lost its effect
		case drawn[name] != nil:
			changes = append(changes, fmt.Sprintf("other parameters: %s %s is outside the range searched now", name, some(gone)))
		default:
			changes = append(changes, fmt.Sprintf("other parameters: %s was %s, and is now %s", name, some(gone), some(slices.Collect(maps.Keys(after[name])))))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if before[name] == nil && !p.Sweep.Setup.MayOmit(name) {
			changes = append(changes, "other parameters: "+name+" is new")
		}
	}
	if length := p.Sweep.Workload.Rules().Length; length != "" && len(changes) == 1 && strings.HasPrefix(changes[0], "other parameters: "+length+" ") {
		changes[0] += " (a longer trial goes on from the shorter one's checkpoint)"
	}
	return changes
}

// valueSets holds each parameter's values by their literal.Key.
type valueSets map[string]map[string]any

func (v valueSets) add(params []byte) {
	for name, value := range sweeps.Flatten(params) {
		if _, group := value.(literal.Map); group {
			continue
		}
		if v[name] == nil {
			v[name] = map[string]any{}
		}
		v[name][literal.Key(value)] = value
	}
}

// some lists the first few values in order. It changes the slice.
func some(values []string) string {
	slices.Sort(values)
	for i, value := range values {
		values[i] = sweeps.Abridge(value)
	}
	switch {
	case len(values) == 0:
		return "not set"
	case len(values) > 4:
		return strings.Join(values[:4], ", ") + ", …"
	}
	return strings.Join(values, ", ")
}
