package results

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results/tabular"
	"ablate/sweeps"
)

// Parameters names every parameter of the trials, those in the sweep file first and in its order.
func (s *Set) Parameters() []string {
	if s.parameters != nil {
		return slices.Clone(s.parameters)
	}
	found := map[string]bool{}
	for i, t := range s.All {
		if i > 0 && t.Configuration == s.All[i-1].Configuration {
			continue
		}
		for name := range t.Params {
			found[name] = true
		}
	}
	rank := func(name string) int {
		i := slices.IndexFunc(s.About.Parameters, func(p string) bool { return name == p || strings.HasPrefix(name, p+".") })
		if i < 0 {
			return len(s.About.Parameters)
		}
		return i
	}
	s.parameters = slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	return slices.Clone(s.parameters)
}

// imply gives trials the values that they leave out, of the parameters that the file or another trial names.
func (s *Set) imply() {
	for name, value := range s.Conventions.Implied {
		if !slices.Contains(s.About.Parameters, name) && !slices.ContainsFunc(s.All, func(t *Trial) bool { return t.Params[name] != nil }) {
			continue
		}
		for _, t := range s.All {
			t.Params[name] = cmp.Or(t.Params[name], value)
		}
	}
}

// Factors names the parameters that vary among trials.
func (s *Set) Factors(trials []*Trial) []string {
	return slices.DeleteFunc(s.Parameters(), func(name string) bool { return !s.Varies(trials, name) })
}

// Varies reports whether trials differ in a parameter. A default that only follows from another parameter is no difference.
func (s *Set) Varies(trials []*Trial, name string) bool {
	c := &s.Conventions
	if c.Default != nil && name == c.Dependent && !slices.ContainsFunc(trials, func(t *Trial) bool { return t.Params[name] != c.Default(t.Params) }) {
		return false
	}
	var first any
	seen := false
	for _, t := range trials {
		switch value := t.Params[name]; {
		case value == nil && c.Unused != nil && c.Unused(name):
		case !seen:
			first, seen = value, true
		case value != first:
			return true
		}
	}
	return false
}

// KeyOf gives a function that is equal for trials that agree on some parameters.
func KeyOf(parameters []string) func(*Trial) string {
	return KeyOfFields(Each(parameters, parameter))
}

func parameter(name string) Field { return func(t *Trial) any { return t.Params[name] } }

// KeyOfFields is KeyOf for any fields.
func KeyOfFields(fields []Field) func(*Trial) string {
	return func(t *Trial) string {
		var key []byte
		for _, field := range fields {
			key = fmt.Appendf(key, "%#v,", field(t))
		}
		return string(key)
	}
}

// Field reads one property of a trial. It gives nil if the trial has none.
type Field func(*Trial) any

var ownFields = map[string]Field{
	"label": func(t *Trial) any { return t.Label },
	"trial": func(t *Trial) any { return t.ID },
	"state": func(t *Trial) any { return string(t.State) },
	"seed":  func(t *Trial) any { return t.Seed },
	"step":  func(t *Trial) any { return t.Step },
}

// Field finds one of label, trial, state, seed and step, or else a parameter.
// "params.NAME" is always the parameter.
func (s *Set) Field(name string) (Field, error) {
	if field, ok := ownFields[name]; ok {
		return field, nil
	}
	parameters := s.Parameters()
	for _, candidate := range []string{name, strings.TrimPrefix(name, "params.")} {
		if slices.Contains(parameters, candidate) {
			return parameter(candidate), nil
		}
	}
	if s.IsMetric(name) {
		return nil, usage.Errorf("%s is a metric, and a parameter is needed here", name)
	}
	if slices.ContainsFunc(s.All, func(t *Trial) bool { return t.Setting(name) != nil }) {
		return func(t *Trial) any { return t.Setting(name) }, nil
	}
	known := slices.Concat(parameters, s.Metrics, slices.Sorted(maps.Keys(ownFields)))
	return nil, usage.Errorf("%s has no parameter or metric %q%s", s.Name, name, spelling.Hint(name, known))
}

// settings spells a trial's values of some parameters: "lr=0.1 optimizer=adam".
// Among three or more, a word speaks for itself: "lr=0.1 adam relu".
func (t *Trial) settings(names []string) string {
	var parts []string
	for _, name := range names {
		if word, _ := t.Params[name].(string); len(names) > 2 && word != "" && word != "none" {
			parts = append(parts, Spell(word))
		} else if value, ok := t.Params[name]; ok {
			parts = append(parts, name+"="+Spell(value))
		}
	}
	return strings.Join(parts, " ")
}

// Spell shows a parameter's value to people. A drawn number is cut to four digits, and long text is abridged.
func Spell(value any) string {
	text := tabular.Plain(value)
	if number, ok := value.(float64); ok && len(text) > 10 && number != math.Trunc(number) {
		number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'g', 4, 64), 64)
		return tabular.Plain(number)
	}
	return sweeps.Abridge(text)
}
