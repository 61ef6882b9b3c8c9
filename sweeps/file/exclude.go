package file

import (
	"slices"
	"strings"

	"ablate/internal/spelling"
	"ablate/sweeps"
	"ablate/sweeps/literal"
	"ablate/sweeps/syntax"
)

func (r *reader) readExclusions() {
	e := &r.Exclusions
	for _, item := range r.top["exclude"].Each() {
		item.MustMap("each item of exclude")
		if len(item.Keys) == 0 {
			item.Refuse("an empty item of exclude would leave out every trial")
		}
		if item.Failed() {
			return
		}
		rule := &sweeps.Exclusion{At: item.Place}
		for i, key := range item.Keys {
			rule.Conditions = append(rule.Conditions, r.readCondition(key, item.Items[i]))
		}
		first := rule.Conditions[0]
		for value := range first.Values {
			e.ByValue[first.Subject][value] = append(e.ByValue[first.Subject][value], rule)
		}
		e.Rules = append(e.Rules, rule)
	}
}

func (r *reader) readCondition(key, n *syntax.Node) sweeps.Condition {
	c := sweeps.Condition{Values: map[string]bool{}}
	subject := &sweeps.Parameter{Name: key.Text}
	if strings.EqualFold(key.Text, "label") && r.Labelled {
		subject.Name = "label"
		for _, label := range n.Words("label") {
			c.Values[literal.Key(label)] = true
		}
	} else {
		if r.rules.Parameters == nil && key.Text != "seed" && !slices.Contains(r.Parameters, key.Text) {
			key.Refuse("exclude names %s, which is no parameter of this sweep%s", key.Shown(), spelling.Hint(key.Text, r.Parameters))
		}
		if subject = r.readParameter([]string{key.Text}, key.Place, n); subject.Values == nil {
			n.Refuse("exclude takes a value or a list of values, not a range")
		}
		for _, value := range subject.Values {
			c.Values[literal.Key(value)] = true
		}
	}
	e := &r.Exclusions
	if c.Subject = slices.IndexFunc(e.Subjects, func(p *sweeps.Parameter) bool { return p.Name == subject.Name }); c.Subject < 0 {
		c.Subject = len(e.Subjects)
		e.Subjects, e.ByValue = append(e.Subjects, subject), append(e.ByValue, map[string][]*sweeps.Exclusion{})
	}
	return c
}
