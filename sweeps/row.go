package sweeps

import (
	"encoding/json"
	"maps"
	"slices"

	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

// Row is a set of trials. A file without rows has one that sets nothing.
type Row struct {
	At         syntax.Place // zero if the file has no rows
	Label      string
	Published  json.RawMessage
	Parameters []*Parameter // the file's, with the row's own and then those of --set in their place
	Seeds      []int64      // nil if a parameter gives the seed, or nothing does
}

func (w *Row) Find(name string) int {
	return slices.IndexFunc(w.Parameters, func(p *Parameter) bool { return p.Name == name })
}

// Parameter is a name with the values that it may take.
type Parameter struct {
	Name  string   // dotted if nested
	Path  []string // the keys that lead to it in a trial's JSON
	At    syntax.Place
	InRow bool          // a row sets it, not the whole file
	Type  Type          // nil if the workload takes any value
	When  []Requirement // it exists only if all are met

	Values       []any        // a fixed value, or an axis. nil for a range that a search draws from
	Distribution Distribution // set in a search, unless the value is fixed
}

func (p *Parameter) Varies() bool { return len(p.Values) != 1 }

// Combination is one value for each of a row's parameters.
type Combination struct {
	Row    *Row
	Values []any
}

// Combinations yields every combination of the row's axes, in which a parameter that does not apply has
// its first value alone. It reuses the slice of values.
func (w *Row) Combinations(yield func(Combination) bool) {
	p := Combination{w, make([]any, len(w.Parameters))}
	order, _ := w.Order()
	index := make([]int, len(w.Parameters))
	value := func(i int) any { return p.Values[i] }
	for {
		for i, parameter := range w.Parameters {
			p.Values[i] = parameter.Values[index[i]]
		}
		if !yield(p) {
			return
		}
		turned := false
		for _, i := range slices.Backward(order) {
			if turned = index[i] < len(w.Parameters[i].Values)-1 && w.Applies(i, value); turned {
				index[i]++
				break
			}
			index[i] = 0
		}
		if !turned {
			return
		}
	}
}

// Values spells the values that the rows give a parameter, the workload's default included.
// A range that a search draws from is there by its two ends.
func (s *Sweep) Values(name string) []string {
	values, seen := map[string]bool{}, map[*Parameter]bool{}
	for _, w := range s.Rows {
		listed := []any{"not set"}
		if i := w.Find(name); i >= 0 {
			p := w.Parameters[i]
			if listed = p.Values; seen[p] {
				continue
			} else if listed == nil {
				listed = []any{p.Distribution.At(0), p.Distribution.At(1)}
			}
			seen[p] = true
		} else if value, ok := s.Setup.Default(name); ok {
			listed = []any{value}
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

// Distribution maps the unit interval to a parameter's values.
type Distribution interface {
	// At is the value at quantile u.
	At(u float64) any
	// Locate is the middle of the interval that At maps to value, if it maps any to it.
	Locate(value any) (u float64, ok bool)
}
