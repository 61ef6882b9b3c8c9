package sweeps

import (
	"slices"

	"ablate/sweeps/syntax"
)

// Requirement is one key of a parameter's `when`: another parameter must apply, and have a value that it accepts.
type Requirement struct {
	Name      string
	At        syntax.Place
	Accepts   func(value any) bool
	ByDefault bool // it is met in a row that leaves that parameter to the workload's default
}

// Conditional reports whether a parameter of the row has a `when`.
func (w *Row) Conditional() bool {
	return slices.ContainsFunc(w.Parameters, func(p *Parameter) bool { return p.When != nil })
}

// Applies reports whether the row's parameter i exists, given the values of those that it depends on.
func (w *Row) Applies(i int, value func(parameter int) any) bool {
	return !slices.ContainsFunc(w.Parameters[i].When, func(r Requirement) bool {
		j := w.Find(r.Name)
		if j < 0 {
			return !r.ByDefault
		}
		return !w.Applies(j, value) || !r.Accepts(value(j))
	})
}

// Order lists the row's parameters as they are written, except that each comes after those that it depends on.
// If some depend on each other, it gives one of them instead.
func (w *Row) Order() (order []int, circular *Parameter) {
	entered, listed := make([]bool, len(w.Parameters)), make([]bool, len(w.Parameters))
	var visit func(i int)
	visit = func(i int) {
		if entered[i] {
			if !listed[i] {
				circular = w.Parameters[i]
			}
			return
		}
		entered[i] = true
		for _, r := range w.Parameters[i].When {
			if j := w.Find(r.Name); j >= 0 {
				visit(j)
			}
		}
		order, listed[i] = append(order, i), true
	}
	for i := range w.Parameters {
		visit(i)
	}
	return order, circular
}

// applicable is the combination without the parameters that do not apply.
func (c Combination) applicable() Combination {
	if !c.Row.Conditional() {
		return c
	}
	row := *c.Row
	kept := Combination{Row: &row}
	row.Parameters = nil
	for i, p := range c.Row.Parameters {
		if c.Row.Applies(i, func(j int) any { return c.Values[j] }) {
			row.Parameters, kept.Values = append(row.Parameters, p), append(kept.Values, c.Values[i])
		}
	}
	return kept
}
