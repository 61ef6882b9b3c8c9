package results

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ablate/internal/spelling"
	"ablate/internal/usage"
	"ablate/results/store"
	"ablate/results/tabular"
)

const conditionPattern = `(?s)^\s*(.+?)\s*(!=|<=|>=|==|=|<|>|~)\s*(.*?)\s*$`

// condition is NAME OPERATOR VALUE. After = and !=, commas part alternatives. ~ means contains.
type condition struct{ name, operator, value string }

// separate makes two conditions of "a=1,b=2", unless a trial's a does hold the text "b=2".
func (s *Set) separate(texts []string) (conditions []string) {
	pattern := regexp.MustCompile(conditionPattern)
	for _, text := range texts {
		for i, piece := range strings.Split(text, ",") {
			last := len(conditions) - 1
			if i > 0 && !pattern.MatchString(piece) || i > 0 && s.continues(pattern.FindStringSubmatch(conditions[last]), piece) {
				conditions[last] += "," + piece
			} else {
				conditions = append(conditions, piece)
			}
		}
	}
	return conditions
}

// continues reports whether what follows a comma belongs to the condition before it, given in its parts.
func (s *Set) continues(parts []string, piece string) bool {
	if parts == nil { // the comma is in a name
		return true
	}
	field, err := s.Field(parts[1])
	return err == nil && slices.ContainsFunc(s.All, func(t *Trial) bool { return strings.Contains(tabular.Plain(field(t)), ","+piece) })
}

// Filter gives those of All that meet every condition.
func (s *Set) Filter(conditions []string, eachTrial bool) ([]*Trial, error) {
	trials := slices.Clone(s.All)
	var onMetrics []condition
	for _, text := range conditions {
		parts := regexp.MustCompile(conditionPattern).FindStringSubmatch(text)
		if parts == nil {
			return nil, usage.Errorf("%q is no condition: write one such as embedding=stretch or 'beta>=0.5', in quotes", text)
		}
		c := condition{parts[1], parts[2], parts[3]}
		if _, err := strconv.ParseFloat(c.value, 64); err != nil && strings.ContainsAny(c.operator, "<>") {
			return nil, usage.Errorf("%s: %q is not a number", text, c.value)
		}
		if s.IsMetric(c.name) {
			onMetrics = append(onMetrics, c)
			continue
		}
		field, err := s.Field(c.name)
		if err != nil {
			return nil, err
		}
		if err := c.checkStates(); err != nil {
			return nil, err
		}
		if c.name == "state" && strings.Contains(c.value, string(Paused)) {
			s.ShowPaused()
		}
		loosely := s.Conventions.LooseSpelling && c.name != "label" || c.name == "state"
		trials = slices.DeleteFunc(trials, func(t *Trial) bool {
			if c.name == "trial" {
				return !c.holds(func(prefix string) bool { return strings.HasPrefix(t.ID, prefix) })
			}
			return !c.test(field(t), loosely)
		})
	}
	if len(onMetrics) == 0 {
		return trials, nil
	}
	var kept []*Trial
	group := Configurations
	if eachTrial {
		group = Singly
	}
	for _, g := range group(trials) {
		if !slices.ContainsFunc(onMetrics, func(c condition) bool { return !c.test(g.Sample(c.name).Mean, false) }) {
			kept = append(kept, g.Trials...)
		}
	}
	return kept, nil
}

// WhereOnMetrics gives those of the view's conditions that are on a metric.
func (s *Set) WhereOnMetrics() []string {
	return slices.DeleteFunc(slices.Clone(s.Where), func(text string) bool {
		return !s.IsMetric(regexp.MustCompile(conditionPattern).FindStringSubmatch(text)[1])
	})
}

// checkStates refuses a state that does not exist, which would otherwise just match nothing.
func (c condition) checkStates() error {
	if c.name != "state" || c.operator == "~" {
		return nil
	}
	known := Each(States, func(state store.State) string { return string(state) })
	for word := range strings.SplitSeq(c.value, ",") {
		if _, ok := spelling.Match(word, known); !ok {
			return usage.Errorf("a state is %s, not %q", spelling.Or(known), word)
		}
	}
	return nil
}

// explainEmpty names the first condition on a field that no trial meets, and the values that there are.
func (s *Set) explainEmpty() string {
	const most = 12
	for _, text := range s.Where {
		name := regexp.MustCompile(conditionPattern).FindStringSubmatch(text)[1]
		field, err := s.Field(name)
		if alone, _ := s.Filter([]string{text}, false); err != nil || s.IsMetric(name) || len(alone) > 0 {
			continue
		}
		var values []string
		for _, t := range s.All {
			if value := Spell(field(t)); value != "" && len(values) <= most && !slices.Contains(values, value) {
				values = append(values, value)
			}
		}
		if len(values) > most {
			values[most] = "…"
		}
		return "No trial has " + text + ". The values that occur are: " + strings.Join(values, ", ") + "."
	}
	return "No trial has " + strings.Join(s.Where, " and ") + "."
}

func (c condition) test(value any, loosely bool) bool {
	number, numeric := Number(value)
	if strings.ContainsAny(c.operator, "<>") {
		bound, _ := strconv.ParseFloat(c.value, 64) // checked by Filter
		return numeric && (c.operator[0] == '<' && number < bound || c.operator[0] == '>' && number > bound ||
			len(c.operator) == 2 && number == bound)
	}
	text := tabular.Plain(value)
	if c.operator == "~" {
		return strings.Contains(strings.ToLower(text), strings.ToLower(c.value))
	}
	return c.holds(func(wanted string) bool {
		switch value.(type) {
		case nil:
			return false
		case Literal:
			return strings.ReplaceAll(wanted, " ", "") == text || text == "null" && strings.EqualFold(wanted, "none")
		case bool:
			return strings.EqualFold(wanted, text)
		}
		if other, err := strconv.ParseFloat(wanted, 64); numeric {
			return err == nil && (other == number || math.IsNaN(other) && math.IsNaN(number)) || wanted == Spell(value)
		}
		_, alike := spelling.Match(wanted, []string{text})
		return wanted == text || loosely && alike
	})
}

// holds applies = or != to a test of equality.
func (c condition) holds(equals func(wanted string) bool) bool {
	equal := equals(c.value)
	for alternative := range strings.SplitSeq(c.value, ",") {
		equal = equal || equals(strings.TrimSpace(alternative))
	}
	return equal != (c.operator == "!=")
}

// Number gives a field's value as a number, if it is one.
func Number(value any) (float64, bool) {
	switch v := value.(type) {
	case float64:
		return v, true
	case int64:
		return float64(v), true
	}
	return 0, false
}

// Compare orders fields' values: numbers by size, then text, in which row 9 comes before row 10.
func Compare(a, b any) int {
	x, aNumeric := Number(a)
	y, bNumeric := Number(b)
	switch {
	case aNumeric && bNumeric:
		return cmp.Compare(x, y)
	case aNumeric:
		return -1
	case bNumeric:
		return 1
	}
	return compareNaturally(tabular.Plain(a), tabular.Plain(b))
}

func compareNaturally(a, b string) int {
	digits := func(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }
	for a != "" && b != "" {
		i, j := digits(a), digits(b)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if order := cmp.Or(i-j, strings.Compare(a[:i], b[:j])); order != 0 {
			return order
		}
		a, b = a[i:], b[j:]
	}
	return len(a) - len(b)
}
