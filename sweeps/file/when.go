package file

import (
	"maps"
	"math"
	"slices"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// readWhen reads the conditions under which a parameter, or a group of them, exists. n may be nil.
// A name is that of a parameter in the same group, if there is one.
func (r *reader) readWhen(n *syntax.Node, group string) (when []sweeps.Requirement) {
	if n == nil {
		return nil
	}
	n.MustMap("when")
	for i, key := range n.Keys {
		name := r.properName(key.Text)
		if r.names[group+"."+name] {
			name = group + "." + name
		}
		if r.rules.Parameters == nil && !r.names[name] && !r.replaced[name] || name == "seed" {
			key.Refuse("when names %s, which is no parameter that this sweep varies or sets%s", key.Shown(), spelling.Hint(name, slices.Sorted(maps.Keys(r.names))))
		}
		requirement := sweeps.Requirement{Name: name, At: key.Place, Accepts: r.readAccepted(name, key.Place, n.Items[i])}
		if value, ok := r.Setup.Default(name); ok {
			requirement.ByDefault = requirement.Accepts(value)
		}
		when = append(when, requirement)
	}
	return when
}

// readAccepted reads a value, a list of values, or a min and a max, of which either may be left out.
func (r *reader) readAccepted(name string, at syntax.Place, n *syntax.Node) func(any) bool {
	if n.Get("min") != nil || n.Get("max") != nil {
		bounds := map[string]float64{"min": math.Inf(-1), "max": math.Inf(1)}
		for key, bound := range n.Fields("when."+name, "min", "max") {
			bounds[key], _ = bound.Number("when." + name + "." + key)
		}
		return func(value any) bool {
			x, ok := literal.Number(value)
			return ok && x >= bounds["min"] && x <= bounds["max"]
		}
	}
	accepted := map[string]bool{}
	for _, value := range r.readParameter([]string{name}, at, n).Values {
		accepted[literal.Key(value)] = true
	}
	return func(value any) bool { return accepted[literal.Key(value)] }
}

// checkConditions refuses conditions that go round in a circle, and notes those that nothing meets.
func (r *reader) checkConditions() {
	met := map[*sweeps.Requirement]bool{}
	var all []*sweeps.Requirement
	for _, w := range r.Rows {
		if !w.Conditional() {
			continue
		}
		if _, p := w.Order(); p != nil {
			p.At.Refuse("%s depends on itself, through `when`", p.Name)
		}
		for _, p := range w.Parameters {
			if p.When != nil && p.Name == "seed" {
				p.At.Refuse("every trial has a seed, so it takes no `when`")
			}
			if p.When != nil && !slices.Contains(r.Conditional, p.Name) {
				r.Conditional = append(r.Conditional, p.Name)
			}
			for i := range p.When {
				need := &p.When[i]
				if _, seen := met[need]; !seen {
					all = append(all, need)
				}
				j := w.Find(need.Name)
				met[need] = met[need] || r.replaced[need.Name] || j < 0 && need.ByDefault ||
					j >= 0 && (w.Parameters[j].Values == nil || slices.ContainsFunc(w.Parameters[j].Values, need.Accepts))
			}
		}
	}
	for _, need := range all {
		if !met[need] {
			r.Notice(need.At, "no value of %s meets this `when`, so its parameter is never passed", need.Name)
		}
	}
}
